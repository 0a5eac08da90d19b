#include "coll/founding.h"

#include "base/text.h"
#include "coll/algorithms.h"
#include "coll/bridges.h"
#include "coll/lone_construction.h"
#include "mpi_model/failure.h"

#include <string.h>

/* A context that some members have yet to ask for. */
typedef struct founding {
    mv_link link;
    mv_function function;
    mv_context *parent, *context;
    int tag;
    char *stringtag;
    int missing;
    bool joined[];
} founding;

static bool fits(const founding *open, mv_function function, const mv_charter *charter) {
    if (open->function != function)
        return false;
    bool same_tag = charter->parent ? open->parent == charter->parent->context && open->tag == charter->tag
                                    : strcmp(open->stringtag, charter->stringtag) == 0;
    return same_tag && mv_group_compare(open->context->groups[0], charter->group) == MPI_IDENT;
}

/* Until a member comes, it counts as having the handler that it will inherit. */
static void inherit_tolerance(mv_context *context, const mv_context *parent) {
    for (int member = 0; member < context->member_count; member++)
        context->tolerant[member] =
            parent->tolerant[mv_group_rank(parent->groups[0], mv_context_identity(context, member))];
}

static founding *begin(mv_function function, const mv_charter *charter) {
    founding *open = mv_alloc_zeroed(offsetof(founding, joined[charter->group->size]));
    open->function = function;
    open->context = mv_context_new(mv_group_retain(charter->group), NULL);
    open->missing = charter->group->size;
    if (charter->parent) {
        open->parent = charter->parent->context;
        open->parent->references++;
        open->tag = charter->tag;
        inherit_tolerance(open->context, open->parent);
    } else {
        open->stringtag = mv_format("%s", charter->stringtag);
    }
    mv_list_append(&mv_world.foundings, &open->link);
    return open;
}

static void end(founding *full) {
    mv_list_remove(&mv_world.foundings, &full->link);
    if (full->parent)
        mv_context_release(full->parent);
    mv_free(full->stringtag);
    mv_free(full);
}

static founding *find(mv_function function, const mv_charter *charter, int rank) {
    MV_LIST_EACH (link, &mv_world.foundings) {
        founding *open = MV_CONTAINER(link, founding, link);
        if (fits(open, function, charter) && !open->joined[rank])
            return open;
    }
    return begin(function, charter);
}

static mv_comm *join(const mv_call *call, const mv_charter *charter, int rank, mv_errhandler *errhandler) {
    founding *open = find(call->origin.function, charter, rank);
    mv_comm *comm = mv_comm_new(open->context, 0, rank, errhandler);
    open->joined[rank] = true;
    if (--open->missing == 0)
        end(open);
    return comm;
}

mv_comm *mv_found_comm(mv_call *call, const mv_charter *charter, int rank, mv_errhandler *errhandler) {
    mv_comm *comm = join(call, charter, rank, errhandler);
    mv_reliance_begin(comm, charter->parent);
    mv_plan *plan = mv_plan_new(call, comm, call->origin.function);
    if (!mv_constructs_alone())
        mv_add_exchange(plan, 0);
    int error = mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING});
    mv_reliance_end(comm);
    if (error == MPI_SUCCESS)
        return comm;
    mv_comm_free(comm);
    return NULL;
}

/* Each group, and the pair of leaders, gets a communicator for the time of the call. */
mv_comm *mv_found_intercomm(mv_call *call, const mv_charter *local, int rank, int local_leader, int remote_leader,
                            mv_errhandler *errhandler) {
    mv_comm *own = join(call, local, rank, errhandler);
    mv_bridge bridge = {.local_leader = local_leader};
    if (rank == local_leader) {
        int me = mv_group_process(local->group, rank), lower = MV_MIN(me, remote_leader);
        mv_charter leaders = {.group = mv_group_new_range(lower, MV_MAX(me, remote_leader) - lower, 2),
                              .stringtag = local->stringtag};
        bridge.peer_comm = join(call, &leaders, me != lower, errhandler);
        bridge.remote_leader = me == lower;
        mv_group_release(leaders.group);
    }
    mv_comm *created = mv_bridge_groups(call, own, bridge);
    if (bridge.peer_comm && !created) /* the plan may go on */
        mv_object_retain(&bridge.peer_comm->object);
    if (bridge.peer_comm)
        mv_comm_free(bridge.peer_comm);
    mv_comm_free(own);
    return created;
}
