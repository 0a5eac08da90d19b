#include "coll/algorithms.h"
#include "coll/trees.h"

/* The root sends p - 1 messages, one after another or all at once. */
static void linear(mv_plan *plan, const mv_team *team, mv_span data, int root, bool blocking) {
    if (team->rank != root) {
        mv_team_receive(plan, team, data, root);
        return;
    }
    for (int peer = 0; peer < team->size; peer++) {
        if (peer != root)
            mv_team_send(plan, team, data, peer);
        if (blocking)
            mv_plan_fence(plan);
    }
}

/* log p rounds, each of the whole message. */
static void binomial(mv_plan *plan, const mv_team *team, mv_span data) {
    mv_tree tree = mv_knomial_tree(team, 2);
    if (tree.parent >= 0)
        mv_team_receive(plan, team, data, tree.parent);
    for (int i = 0; i < tree.child_count; i++) {
        mv_plan_fence(plan);
        mv_team_send(plan, team, data, tree.children[i]);
    }
}

/* A rank sends a segment to all its children at once, while it receives the next. */
static void descend(mv_plan *plan, const mv_team *team, mv_tree tree, mv_span data, int segment_count) {
    mv_pieces segments = mv_divide(data, 1, segment_count);
    for (int segment = 0; segment < segment_count; segment++) {
        if (tree.parent >= 0)
            mv_team_receive(plan, team, mv_piece(&segments, segment), tree.parent);
        mv_plan_fence(plan);
        for (int i = 0; i < tree.child_count; i++)
            mv_team_send(plan, team, mv_piece(&segments, segment), tree.children[i]);
    }
}

/* Van de Geijn's: a binomial scatter and an allgather, so no rank sends more than twice the message. */
static void scatter_allgather(mv_plan *plan, const mv_team *team, mv_span data, mv_method allgather) {
    mv_pieces pieces = mv_divide(data, 1, team->size);
    int me = team->rank, reach = mv_binomial_reach(team), count = mv_ranks_within(team, reach);
    if (me > 0)
        mv_team_receive(plan, team, mv_piece_range(&pieces, me, me + count), me - reach);
    mv_plan_fence(plan);
    for (int distance = reach / 2; distance > 0; distance /= 2) {
        if (distance >= count)
            continue;
        mv_team_send(plan, team, mv_piece_range(&pieces, me + distance, me + MV_MIN(2 * distance, count)),
                     me + distance);
        mv_plan_fence(plan);
    }
    mv_allgather_among(plan, team, &pieces, (mv_traits){.method = allgather});
}

/* Among the leaders of the hosts, and then down a binomial tree on each. */
static void two_level(mv_plan *plan, const mv_team *team, mv_span data, int root, mv_traits traits) {
    mv_levels levels = mv_team_levels(team, root);
    if (levels.leads)
        mv_bcast_among(plan, &levels.leaders, data, levels.root, mv_using(traits, MV_NO_METHOD));
    mv_plan_fence(plan);
    mv_bcast_among(plan, &levels.local, data, levels.leader, mv_using(traits, MV_BINOMIAL));
}

void mv_bcast_among(mv_plan *plan, const mv_team *team, mv_span data, int root, mv_traits traits) {
    mv_method method = mv_choose_among(MV_BCAST, team, data.bytes, traits);
    mv_team from_root = mv_team_from(team, root);
    if (mv_algorithm_of(method))
        mv_algorithm_of(method)->add(plan, &(mv_arguments){team, root, data, .traits = traits});
    else if (method == MV_BINOMIAL)
        binomial(plan, &from_root, data);
    else if (method == MV_BINOMIAL_NONBLOCKING && mv_selects_as_open_mpi(MV_BCAST))
        descend(plan, &from_root, mv_strided_binomial_tree(&from_root), data, 1);
    else if (method == MV_BINOMIAL_NONBLOCKING || method == MV_KNOMIAL)
        descend(plan, &from_root, mv_knomial_tree(&from_root, method == MV_KNOMIAL ? 4 : 2), data, 1);
    else if (method == MV_BINARY)
        descend(plan, &from_root, mv_binary_tree(&from_root), data, 1);
    else if (method == MV_CHAIN || method == MV_PIPELINE)
        descend(plan, &from_root, mv_chain_tree(&from_root), data, method == MV_CHAIN ? 1 : mv_segment_count(data));
    else if (method == MV_SCATTER_DOUBLING)
        scatter_allgather(plan, &from_root, data, mv_is_power_of_two(team->size) ? MV_RECURSIVE_DOUBLING : MV_BRUCK);
    else if (method == MV_SCATTER_RING)
        scatter_allgather(plan, &from_root, data, MV_RING);
    else if (method == MV_TWO_LEVEL)
        two_level(plan, team, data, root, traits);
    else
        linear(plan, team, data, root, method == MV_LINEAR);
}

static void bcast_across(mv_plan *plan, mv_span data, int root, mv_traits traits) {
    const mv_comm *comm = mv_plan_comm(plan);
    mv_team own = mv_team_of(comm), peers = mv_team_of_peers(comm);
    mv_method method = mv_choose_rooted(MV_BCAST, comm, root, data.bytes, traits);
    if (method != MV_REMOTE_LEADER) {
        linear(plan, &peers, data, root, method == MV_LINEAR);
    } else if (root == MPI_ROOT) {
        mv_team_send(plan, &peers, data, 0);
    } else {
        if (own.rank == 0)
            mv_team_receive(plan, &peers, data, root);
        mv_plan_fence(plan);
        mv_bcast_among(plan, &own, data, 0, mv_using(traits, MV_NO_METHOD));
    }
}

void mv_add_bcast(mv_plan *plan, mv_span data, int root, mv_traits traits) {
    if (data.bytes == 0 || root == MPI_PROC_NULL)
        return;
    mv_team team = mv_team_of(mv_plan_comm(plan));
    if (mv_comm_is_inter(team.comm))
        bcast_across(plan, data, root, traits);
    else
        mv_bcast_among(plan, &team, data, root, traits);
}
