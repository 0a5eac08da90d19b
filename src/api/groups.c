/* Groups. */
#include "api/api.h"

/* Of a group that has been checked. */
static int holder_of(const mv_call *call, MPI_Group group) {
    const mv_held_group *held = mv_handles_find(&call->rank->handles, MV_KIND_GROUP, group);
    return held ? held->holder : call->rank->id;
}

/* A group of processes knows an endpoint by its process. */
static int rank_in(mv_group *group, int identity) {
    int rank = mv_group_rank(group, identity);
    return rank == MPI_UNDEFINED ? mv_group_rank(group, mv_process_of(identity)) : rank;
}

int mv_api_group_size(mv_call *call, MPI_Group group, int *size) {
    mv_group *found;
    if (!mv_check_group(call, "group", group, &found) || !mv_check_pointer(call, "size", size))
        return call->error;
    *size = found->size;
    return MPI_SUCCESS;
}

int mv_api_group_rank(mv_call *call, MPI_Group group, int *rank) {
    mv_group *found;
    if (!mv_check_group(call, "group", group, &found) || !mv_check_pointer(call, "rank", rank))
        return call->error;
    *rank = rank_in(found, holder_of(call, group));
    return MPI_SUCCESS;
}

int mv_api_group_free(mv_call *call, MPI_Group *group) {
    if (!mv_check_pointer(call, "group", group))
        return call->error;
    if (*group != MPI_GROUP_EMPTY) {
        mv_held_group *held = mv_check_handle(call, "group", MV_KIND_GROUP, *group, MPI_ERR_GROUP);
        if (!held)
            return call->error;
        mv_handles_remove(&call->rank->handles, &held->object);
        mv_group_release(held->group);
        mv_free(held);
    }
    *group = MPI_GROUP_NULL;
    return MPI_SUCCESS;
}

static bool check_both(mv_call *call, MPI_Group group1, MPI_Group group2, mv_group *both[2]) {
    return mv_check_group(call, "group1", group1, &both[0]) && mv_check_group(call, "group2", group2, &both[1]);
}

int mv_api_group_compare(mv_call *call, MPI_Group group1, MPI_Group group2, int *result) {
    mv_group *both[2];
    if (!check_both(call, group1, group2, both) || !mv_check_pointer(call, "result", result))
        return call->error;
    *result = mv_group_compare(both[0], both[1]);
    return MPI_SUCCESS;
}

int mv_api_group_translate_ranks(mv_call *call, MPI_Group group1, int n, const int ranks1[], MPI_Group group2,
                                 int ranks2[]) {
    mv_group *both[2];
    if (!check_both(call, group1, group2, both) || !mv_check_not_negative(call, "n", n) ||
        !mv_check_array(call, "ranks1", ranks1, n) || !mv_check_array(call, "ranks2", ranks2, n))
        return call->error;
    for (int i = 0; i < n; i++)
        if (ranks1[i] != MPI_PROC_NULL &&
            !mv_check_rank(call, "an entry of ranks1", ranks1[i], both[0]->size, MPI_ERR_RANK))
            return call->error;
    for (int i = 0; i < n; i++)
        ranks2[i] = ranks1[i] == MPI_PROC_NULL ? MPI_PROC_NULL : rank_in(both[1], mv_group_process(both[0], ranks1[i]));
    return MPI_SUCCESS;
}

static int combine(mv_call *call, MPI_Group group1, MPI_Group group2, mv_group *(*how)(mv_group *, mv_group *),
                   MPI_Group *newgroup) {
    mv_group *both[2];
    if (!check_both(call, group1, group2, both) || !mv_check_pointer(call, "newgroup", newgroup))
        return call->error;
    *newgroup =
        mv_publish_group(call, how(both[0], both[1]), holder_of(call, group1 == MPI_GROUP_EMPTY ? group2 : group1));
    return MPI_SUCCESS;
}

int mv_api_group_union(mv_call *call, MPI_Group group1, MPI_Group group2, MPI_Group *newgroup) {
    return combine(call, group1, group2, mv_group_union, newgroup);
}

int mv_api_group_intersection(mv_call *call, MPI_Group group1, MPI_Group group2, MPI_Group *newgroup) {
    return combine(call, group1, group2, mv_group_intersection, newgroup);
}

int mv_api_group_difference(mv_call *call, MPI_Group group1, MPI_Group group2, MPI_Group *newgroup) {
    return combine(call, group1, group2, mv_group_difference, newgroup);
}

/* The members that a call names, in its order. */
typedef struct selection {
    mv_group *group;
    bool *named;
    int *processes;
    int count;
} selection;

static bool select_rank(mv_call *call, const char *name, selection *chosen, int rank) {
    if (!mv_check_rank(call, name, rank, chosen->group->size, MPI_ERR_RANK))
        return false;
    if (chosen->named[rank])
        return MV_REJECT(call, MPI_ERR_RANK, "%s names rank %d a second time", name, rank);
    chosen->named[rank] = true;
    chosen->processes[chosen->count++] = mv_group_process(chosen->group, rank);
    return true;
}

static bool select_range(mv_call *call, selection *chosen, const int range[3]) {
    int64_t first = range[0], last = range[1], stride = range[2];
    if (stride == 0 || (last - first) * stride < 0)
        return MV_REJECT(call, MPI_ERR_ARG, "ranges has a stride of %ld, which does not lead from %ld to %ld", stride,
                         first, last);
    for (int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride)
        if (!select_rank(call, "an entry of ranges", chosen, (int)rank))
            return false;
    return true;
}

/* `entries` holds ranks, or triples that give ranges of them. */
static int subgroup(mv_call *call, MPI_Group group, int n, const int *entries, bool ranges, bool include,
                    MPI_Group *newgroup) {
    selection chosen = {0};
    if (!mv_check_group(call, "group", group, &chosen.group) || !mv_check_not_negative(call, "n", n) ||
        !mv_check_array(call, ranges ? "ranges" : "ranks", entries, ranges ? 3L * n : n) ||
        !mv_check_pointer(call, "newgroup", newgroup))
        return call->error;
    chosen.named = MV_NEW_ARRAY(bool, chosen.group->size);
    chosen.processes = MV_NEW_ARRAY(int, include && !ranges ? n : chosen.group->size);
    bool valid = true;
    for (int64_t i = 0; valid && i < n; i++)
        valid = ranges ? select_range(call, &chosen, entries + 3 * i)
                       : select_rank(call, "an entry of ranks", &chosen, entries[i]);
    if (!include) {
        chosen.count = 0;
        for (int rank = 0; rank < chosen.group->size; rank++)
            if (!chosen.named[rank])
                chosen.processes[chosen.count++] = mv_group_process(chosen.group, rank);
    }
    if (valid)
        *newgroup = mv_publish_group(call, mv_group_new(chosen.processes, chosen.count), holder_of(call, group));
    else
        mv_free(chosen.processes);
    mv_free(chosen.named);
    return call->error;
}

int mv_api_group_incl(mv_call *call, MPI_Group group, int n, const int ranks[], MPI_Group *newgroup) {
    return subgroup(call, group, n, ranks, false, true, newgroup);
}

int mv_api_group_excl(mv_call *call, MPI_Group group, int n, const int ranks[], MPI_Group *newgroup) {
    return subgroup(call, group, n, ranks, false, false, newgroup);
}

int mv_api_group_range_incl(mv_call *call, MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup) {
    return subgroup(call, group, n, (const int *)ranges, true, true, newgroup);
}

int mv_api_group_range_excl(mv_call *call, MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup) {
    return subgroup(call, group, n, (const int *)ranges, true, false, newgroup);
}
