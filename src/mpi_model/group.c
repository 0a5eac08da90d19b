#include "mpi_model/group.h"

#include "base/alloc.h"
#include "mpi.h"
#include "mpi_model/world.h"

mv_group *mv_group_new_range(int first, int step, int size) {
    mv_group *group = MV_NEW(mv_group);
    *group = (mv_group){.references = 1, .size = size, .first = size ? first : 0, .step = size > 1 ? step : 1};
    return group;
}

mv_group *mv_group_new(int *processes, int size) {
    mv_group *group = mv_group_new_range(size ? processes[0] : 0, size > 1 ? processes[1] - processes[0] : 1, size);
    for (int i = 2; i < size; i++) {
        if (processes[i] - processes[i - 1] != group->step) {
            group->listed = processes;
            return group;
        }
    }
    mv_free(processes);
    return group;
}

mv_group *mv_group_retain(mv_group *group) {
    group->references++;
    return group;
}

void mv_group_release(mv_group *group) {
    if (--group->references > 0)
        return;
    mv_map_clear(&group->positions);
    mv_free(group->listed);
    mv_free(group);
}

int mv_group_rank(mv_group *group, int process) {
    if (!group->listed) {
        int distance = process - group->first, rank = distance / group->step;
        return distance % group->step == 0 && rank >= 0 && rank < group->size ? rank : MPI_UNDEFINED;
    }
    if (group->positions.count == 0)
        for (int i = 0; i < group->size; i++)
            mv_map_put(&group->positions, (uint64_t)group->listed[i], &group->listed[i]);
    const int *entry = mv_map_get(&group->positions, (uint64_t)process);
    return entry ? (int)(entry - group->listed) : MPI_UNDEFINED;
}

int mv_process_of(int identity) {
    return identity < MV_FIRST_ENDPOINT ? identity : mv_world.endpoints.items[identity - MV_FIRST_ENDPOINT];
}

bool mv_group_has_process(mv_group *group, int process) {
    for (int rank = 0; mv_world.endpoints.count > 0 && rank < group->size; rank++)
        if (mv_process_of(mv_group_process(group, rank)) == process)
            return true;
    return mv_group_rank(group, process) != MPI_UNDEFINED;
}

int mv_group_compare(mv_group *a, mv_group *b) {
    if (a->size != b->size)
        return MPI_UNEQUAL;
    if (a == b || (!a->listed && !b->listed && a->first == b->first && a->step == b->step))
        return MPI_IDENT;
    int result = MPI_IDENT;
    for (int i = 0; i < a->size; i++) {
        int rank = mv_group_rank(b, mv_group_process(a, i));
        if (rank == MPI_UNDEFINED)
            return MPI_UNEQUAL;
        result = rank == i ? result : MPI_SIMILAR;
    }
    return result;
}

/* Appends the members of `from` that are in `other`, or those that are not. Returns the new count. */
static int append_filtered(int *processes, int count, const mv_group *from, mv_group *other, bool wanted_in_other) {
    for (int i = 0; i < from->size; i++) {
        int process = mv_group_process(from, i);
        if ((mv_group_rank(other, process) != MPI_UNDEFINED) == wanted_in_other)
            processes[count++] = process;
    }
    return count;
}

mv_group *mv_group_union(mv_group *a, mv_group *b) {
    int *processes = MV_NEW_ARRAY(int, a->size + b->size);
    for (int i = 0; i < a->size; i++)
        processes[i] = mv_group_process(a, i);
    return mv_group_new(processes, append_filtered(processes, a->size, b, a, false));
}

mv_group *mv_group_intersection(mv_group *a, mv_group *b) {
    int *processes = MV_NEW_ARRAY(int, a->size);
    return mv_group_new(processes, append_filtered(processes, 0, a, b, true));
}

mv_group *mv_group_difference(mv_group *a, mv_group *b) {
    int *processes = MV_NEW_ARRAY(int, a->size);
    return mv_group_new(processes, append_filtered(processes, 0, a, b, false));
}
