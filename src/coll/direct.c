/* The set of algorithms in which a rank waits only for the data that it needs. */
#include "coll/algorithms.h"

static const mv_span nothing;

static mv_method choose(const mv_question *asked) {
    return asked->collective == MV_REDUCE || asked->collective == MV_ALLREDUCE ? MV_LINEAR : MV_LINEAR_NONBLOCKING;
}

/* Everyone reports to member 0, which then lets everyone go: the fewest messages. */
static void exchange(mv_plan *plan, MPI_Count bytes) {
    (void)bytes;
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

/* A member may leave the barrier of an intercommunicator once the other side has entered, whatever its own has. */
static void barrier_across(mv_plan *plan) {
    const mv_comm *comm = mv_plan_comm(plan);
    for (int peer = 0; peer < mv_comm_peers(comm)->size; peer++)
        mv_plan_send(plan, nothing, mv_comm_peer_member(comm, peer));
    for (int peer = 0; peer < mv_comm_peers(comm)->size; peer++)
        mv_plan_receive(plan, nothing, mv_comm_peer_member(comm, peer));
}

static void allgather_across(mv_plan *plan, mv_span mine, const mv_pieces *pieces, mv_traits traits) {
    (void)traits;
    mv_team peers = mv_team_of_peers(mv_plan_comm(plan));
    for (int peer = 0; peer < peers.size; peer++)
        mv_team_send(plan, &peers, mine, peer);
    for (int peer = 0; peer < peers.size; peer++)
        mv_team_receive(plan, &peers, mv_piece(pieces, peer), peer);
}

static void alltoall_across(mv_plan *plan, const mv_pieces *out, const mv_pieces *in) {
    mv_team own = mv_team_of(mv_plan_comm(plan)), peers = mv_team_of_peers(own.comm);
    int ranks = MV_MAX(own.size, peers.size);
    for (int distance = 0; distance < ranks; distance++) {
        int to = (own.rank + distance) % ranks;
        if (to < peers.size)
            mv_team_send(plan, &peers, mv_piece(out, to), to);
    }
    for (int distance = 0; distance < ranks; distance++) {
        int from = (own.rank - distance + ranks) % ranks;
        if (from < peers.size)
            mv_team_receive(plan, &peers, mv_piece(in, from), from);
    }
    mv_plan_fence(plan);
}

static void reduce_across(mv_plan *plan, mv_span data, int root, mv_traits traits) {
    (void)traits;
    mv_team peers = mv_team_of_peers(mv_plan_comm(plan));
    mv_reduce_in_any_order(plan, &peers, data, root);
}

/* Leaves the reduction of the other group's operands in `data`. A sender cannot know who needs the result, so some of
 * its messages may never be received. */
static void reduce_at_each(mv_plan *plan, mv_span data, bool needs_result) {
    mv_team peers = mv_team_of_peers(mv_plan_comm(plan));
    for (int peer = 0; peer < peers.size; peer++)
        mv_team_send(plan, &peers, data, peer);
    if (needs_result)
        mv_reduce_in_any_order(plan, &peers, data, MPI_ROOT);
}

static void allreduce_across(mv_plan *plan, mv_span data, mv_traits traits) {
    (void)traits;
    reduce_at_each(plan, data, true);
}

/* Within a group each rank sends every piece to its owner, who takes the operands in order. */
static void reduce_scatter(mv_plan *plan, const mv_pieces *pieces, mv_traits traits) {
    (void)traits;
    mv_team team = mv_team_of(mv_plan_comm(plan));
    if (mv_comm_is_inter(team.comm)) {
        reduce_at_each(plan, pieces->all, mv_piece(pieces, team.rank).bytes > 0);
        return;
    }
    for (int peer = 0; peer < team.size; peer++)
        if (peer != team.rank)
            mv_team_send(plan, &team, mv_piece(pieces, peer), peer);
    mv_reduce_in_any_order(plan, &team, mv_piece(pieces, team.rank), team.rank);
}

const mv_algorithm_set mv_direct_algorithms = {
    .choose = choose,
    .exchange = exchange,
    .reduce_linear = mv_reduce_in_any_order,
    .barrier_across = barrier_across,
    .allgather_across = allgather_across,
    .alltoall_across = alltoall_across,
    .reduce_across = reduce_across,
    .allreduce_across = allreduce_across,
    .reduce_scatter = reduce_scatter,
};
