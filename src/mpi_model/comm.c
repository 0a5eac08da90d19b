#include "mpi_model/comm.h"

#include "base/alloc.h"
#include "mpi_model/observer.h"
#include "mpi_model/topology.h"

mv_context *mv_context_new(mv_group *first, mv_group *second) {
    mv_context *context = MV_NEW(mv_context);
    context->groups[0] = first;
    context->groups[1] = second;
    context->references = context->member_count = first->size + (second ? second->size : 0);
    context->inboxes = MV_NEW_ARRAY(mv_inbox *, MV_LANES * context->member_count);
    context->tolerant = MV_NEW_ARRAY(bool, context->member_count);
    return context;
}

void mv_inbox_free(mv_inbox *inbox) {
    mv_map_clear(&inbox->queues);
    mv_map_clear(&inbox->channels);
    mv_free(inbox->assertions);
    mv_free(inbox);
}

void mv_context_release(mv_context *context) {
    if (--context->references > 0)
        return;
    for (int i = 0; i < MV_LANES * context->member_count; i++)
        if (context->inboxes[i])
            mv_inbox_free(context->inboxes[i]);
    for (int side = 0; side < 2 && context->groups[side]; side++) {
        mv_group_release(context->groups[side]);
        mv_free(context->hosts[side]);
    }
    mv_map_clear(&context->meetings);
    mv_map_clear(&context->reliances);
    mv_free(context->inboxes);
    mv_free(context->tolerant);
    mv_free(context);
}

int mv_context_identity(const mv_context *context, int member) {
    int first_size = context->groups[0]->size;
    bool in_second = context->groups[1] && member >= first_size;
    return mv_group_process(context->groups[in_second], in_second ? member - first_size : member);
}

int mv_context_process(const mv_context *context, int member) {
    return mv_process_of(mv_context_identity(context, member));
}

mv_inbox *mv_context_inbox(mv_context *context, int member, mv_lane lane) {
    mv_inbox **inbox = &context->inboxes[MV_LANES * member + lane];
    if (!*inbox) {
        bool remote_is_second = context->groups[1] && member < context->groups[0]->size;
        *inbox = MV_NEW(mv_inbox);
        (*inbox)->context = context;
        (*inbox)->lane = lane;
        (*inbox)->owner = &mv_world.ranks[mv_context_process(context, member)];
        (*inbox)->senders = context->groups[remote_is_second];
    }
    return *inbox;
}

static mv_rank *holder_of(const mv_comm *comm) {
    return &mv_world.ranks[mv_context_process(comm->context, mv_comm_member(comm))];
}

static mv_comm *new_comm(mv_context *context, int side, int rank, mv_errhandler *errhandler) {
    mv_comm *comm = MV_NEW(mv_comm);
    comm->object.references = 1;
    comm->context = context;
    comm->side = side;
    comm->rank = rank;
    comm->errhandler = &mv_unset_errhandler;
    mv_comm_set_handler(comm, errhandler);
    return comm;
}

mv_comm *mv_comm_new(mv_context *context, int side, int rank, mv_errhandler *errhandler) {
    mv_comm *comm = new_comm(context, side, rank, errhandler);
    holder_of(comm)->comms++;
    MV_NOTIFY(comm_made, comm);
    return comm;
}

static void count_tolerance(const mv_comm *comm, int change) {
    if (change == 0 || comm->context->member_count == 1)
        return;
    mv_rank *rank = holder_of(comm);
    rank->tolerant_comms += change;
    rank->has_tolerated = true;
}

void mv_comm_set_handler(mv_comm *comm, mv_errhandler *errhandler) {
    count_tolerance(comm, comm->errhandler->fatal - errhandler->fatal);
    comm->context->tolerant[mv_comm_member(comm)] = !errhandler->fatal;
    mv_object_retain(&errhandler->object);
    mv_errhandler_release(comm->errhandler);
    comm->errhandler = errhandler;
}

void mv_comm_free(mv_comm *comm) {
    count_tolerance(comm, -!comm->errhandler->fatal);
    comm->context->tolerant[mv_comm_member(comm)] = true;
    mv_comm_release(comm);
}

void mv_comm_release(mv_comm *comm) {
    if (!mv_object_release(&comm->object))
        return;
    holder_of(comm)->comms--;
    mv_errhandler_release(comm->errhandler);
    mv_context_release(comm->context);
    mv_topology_release(comm->topology);
    mv_free(comm->losses.items);
    mv_free(comm);
}

static mv_comm *new_builtin(MPI_Comm handle, mv_context *context, int rank) {
    mv_comm *comm = new_comm(context, 0, rank, &mv_unset_errhandler);
    comm->object.handle = handle;
    comm->object.references = 0;
    return comm;
}

mv_comm *mv_comm_builtin(mv_rank *rank, MPI_Comm handle) {
    if (handle == MPI_COMM_WORLD && !rank->world)
        rank->world = new_builtin(handle, rank->cohort->world, rank->id - rank->cohort->first);
    if (handle == MPI_COMM_SELF && !rank->self)
        rank->self = new_builtin(handle, mv_context_new(mv_group_new_range(rank->id, 1, 1), NULL), 0);
    return handle == MPI_COMM_WORLD ? rank->world : handle == MPI_COMM_SELF ? rank->self : NULL;
}
