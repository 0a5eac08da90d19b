/* Barrier, Allgather and Alltoall. */
#include "coll/algorithms.h"

static const mv_span nothing;

/* In round k each member tells the one 2^k before it all that it has heard: ceil(log p) rounds. */
static void disseminate(mv_plan *plan, MPI_Count bytes_each) {
    const mv_comm *comm = mv_plan_comm(plan);
    int size = comm->context->member_count, me = mv_comm_member(comm);
    for (int distance = 1; distance < size; distance *= 2) {
        mv_span heard = {NULL, MV_MIN(distance, size - distance) * bytes_each};
        mv_plan_send(plan, heard, (me - distance + size) % size);
        mv_plan_receive(plan, heard, (me + distance) % size);
        mv_plan_fence(plan);
    }
}

/* Everyone reports to member 0, which then lets everyone go: the fewest messages. */
static void report_to_first(mv_plan *plan) {
    const mv_comm *comm = mv_plan_comm(plan);
    if (mv_comm_member(comm) != 0) {
        mv_plan_send(plan, nothing, 0);
        mv_plan_receive(plan, nothing, 0);
    } else {
        for (int member = 1; member < comm->context->member_count; member++)
            mv_plan_receive(plan, nothing, member);
        mv_plan_fence(plan);
        for (int member = 1; member < comm->context->member_count; member++)
            mv_plan_send(plan, nothing, member);
    }
    mv_plan_fence(plan);
}

void mv_add_exchange(mv_plan *plan, MPI_Count bytes) {
    if (mv_world.setup.direct)
        report_to_first(plan);
    else
        disseminate(plan, bytes);
}

/* A member may leave the barrier of an intercommunicator once the other side has entered, whatever its own has. */
static void barrier_across(mv_plan *plan) {
    const mv_comm *comm = mv_plan_comm(plan);
    for (int peer = 0; peer < mv_comm_peers(comm)->size; peer++)
        mv_plan_send(plan, nothing, mv_comm_peer_member(comm, peer));
    for (int peer = 0; peer < mv_comm_peers(comm)->size; peer++)
        mv_plan_receive(plan, nothing, mv_comm_peer_member(comm, peer));
}

void mv_add_barrier(mv_plan *plan) {
    if (mv_world.setup.direct && mv_comm_is_inter(mv_plan_comm(plan)))
        barrier_across(plan);
    else
        mv_add_exchange(plan, 0);
}

/* Sends `out`'s piece for each peer, or `same` to all, and receives `in`'s, `window` peers at a time. */
static void trade(mv_plan *plan, const mv_pieces *out, mv_span same, const mv_pieces *in, int window) {
    const mv_comm *comm = mv_plan_comm(plan);
    int size = mv_comm_group(comm)->size;
    for (int first = 1; first < size; first += window) {
        int end = first + MV_MIN(window, size - first);
        for (int distance = first; distance < end; distance++) {
            int peer = (comm->rank - distance + size) % size;
            mv_span piece = out ? mv_piece(out, peer) : same;
            if (piece.bytes > 0)
                mv_plan_send(plan, piece, peer);
        }
        for (int distance = first; distance < end; distance++) {
            int peer = (comm->rank + distance) % size;
            if (mv_piece(in, peer).bytes > 0)
                mv_plan_receive(plan, mv_piece(in, peer), peer);
        }
        mv_plan_fence(plan);
    }
}

/* The bytes of `count` pieces from `first` on, going round. */
static MPI_Count bytes_around(const mv_pieces *pieces, int size, int first, int count) {
    int wrapped = MV_MAX(first + count - size, 0);
    return mv_piece_range(pieces, first, first + count - wrapped).bytes + mv_piece_offset(pieces, wrapped);
}

/* Bruck's algorithm: a dissemination barrier that carries the pieces, which each rank keeps from its own on. */
static void allgather_bruck(mv_plan *plan, const mv_pieces *pieces) {
    const mv_comm *comm = mv_plan_comm(plan);
    int size = mv_comm_group(comm)->size, me = comm->rank;
    mv_span held = mv_plan_scratch_for(plan, pieces->all, pieces->all.bytes), tail = mv_piece_range(pieces, me, size);
    mv_plan_copy(plan, mv_piece(pieces, me), held);
    for (int distance = 1; distance < size; distance *= 2) {
        int count = MV_MIN(distance, size - distance), source = (me + distance) % size;
        mv_plan_send(plan, mv_subspan(held, 0, bytes_around(pieces, size, me, count)), (me - distance + size) % size);
        mv_plan_receive(
            plan, mv_subspan(held, bytes_around(pieces, size, me, distance), bytes_around(pieces, size, source, count)),
            source);
        mv_plan_fence(plan);
    }
    mv_plan_copy(plan, mv_subspan(held, 0, tail.bytes), tail);
    mv_plan_copy(plan, mv_subspan(held, tail.bytes, held.bytes - tail.bytes), mv_piece_range(pieces, 0, me));
}

void mv_add_allgather(mv_plan *plan, const mv_pieces *pieces) {
    const mv_comm *comm = mv_plan_comm(plan);
    if (mv_world.setup.direct)
        trade(plan, NULL, mv_piece(pieces, comm->rank), pieces, mv_comm_group(comm)->size);
    else if (pieces->all.bytes > 0)
        allgather_bruck(plan, pieces);
}

void mv_add_alltoall(mv_plan *plan, const mv_pieces *out, const mv_pieces *in) {
    enum { WINDOW = 32 }; /* as in MPICH */
    const mv_comm *comm = mv_plan_comm(plan);
    mv_plan_copy(plan, mv_piece(out, comm->rank), mv_piece(in, comm->rank));
    trade(plan, out, nothing, in, mv_world.setup.direct ? mv_comm_group(comm)->size : WINDOW);
}
