/* Operands stay in the order of their ranks unless the op commutes. */
#include "coll/algorithms.h"
#include "coll/doubling.h"
#include "coll/trees.h"

void mv_reduce_linear(mv_plan *plan, const mv_team *team, mv_span data, int root) {
    if (team->rank != root) {
        mv_team_send(plan, team, data, root);
        return;
    }
    mv_span result = mv_plan_scratch_like(plan, data), other = mv_plan_scratch_like(plan, data);
    for (int peer = team->size - 1; peer >= 0; peer--) {
        if (peer != root) {
            mv_team_receive(plan, team, other, peer);
            mv_plan_fence(plan);
        }
        if (peer == team->size - 1)
            mv_plan_copy(plan, peer == root ? data : other, result);
        else
            mv_plan_reduce(plan, peer == root ? data : other, result);
    }
    mv_plan_copy(plan, result, data);
}

static void hand_over(mv_plan *plan, const mv_team *team, mv_span data, int top, int root) {
    if (top != root && team->rank == top)
        mv_team_send(plan, team, data, root);
    if (top != root && team->rank == root)
        mv_team_receive(plan, team, data, top);
}

/* log p rounds up a binomial tree. An op that does not commute needs the tree of rank 0, which passes the result on. */
static void binomial(mv_plan *plan, const mv_team *team, mv_span data, int root, bool commutes) {
    int top = commutes ? root : 0;
    mv_team from_top = mv_team_from(team, top);
    mv_tree tree = mv_knomial_tree(&from_top, 2);
    mv_span other = tree.child_count > 0 ? mv_plan_scratch_like(plan, data) : data;
    for (int i = tree.child_count - 1; i >= 0; i--) {
        mv_team_receive(plan, &from_top, other, tree.children[i]);
        mv_plan_fence(plan);
        if (commutes)
            mv_plan_reduce(plan, other, data);
        else
            mv_plan_append_operand(plan, data, other);
    }
    if (tree.parent >= 0)
        mv_team_send(plan, &from_top, data, tree.parent);
    hand_over(plan, team, data, top, root);
}

/* A rank puts its children's operands before its own, and sends a segment on while it receives the next. */
static void ascend(mv_plan *plan, const mv_team *team, mv_tree tree, mv_span data, MPI_Count element,
                   int segment_count) {
    mv_pieces segments = mv_divide(data, element, segment_count);
    mv_span room = tree.child_count > 0 ? mv_plan_scratch_like(plan, mv_piece(&segments, 0)) : data;
    for (int segment = 0; segment < segment_count; segment++) {
        mv_span own = mv_piece(&segments, segment), other = mv_subspan(room, 0, own.bytes);
        for (int i = 0; i < tree.child_count; i++) {
            mv_team_receive(plan, team, other, tree.children[i]);
            mv_plan_fence(plan);
            mv_plan_reduce(plan, other, own);
        }
        if (tree.child_count == 0)
            mv_plan_fence(plan);
        if (tree.parent >= 0)
            mv_team_send(plan, team, own, tree.parent);
    }
}

/* Up a binomial tree on each host, and then among their leaders. */
static void two_level(mv_plan *plan, const mv_team *team, mv_span data, int root, mv_traits traits) {
    mv_levels levels = mv_team_levels(team, root);
    binomial(plan, &levels.local, data, levels.leader, true);
    if (levels.leads)
        mv_reduce_among(plan, &levels.leaders, data, levels.root, mv_using(traits, MV_NO_METHOD));
}

void mv_reduce_among(mv_plan *plan, const mv_team *team, mv_span data, int root, mv_traits traits) {
    mv_method method = mv_choose_among(MV_REDUCE, team, data.bytes, traits);
    mv_team from_root = mv_team_from(team, root);
    if (mv_algorithm_of(method)) {
        mv_algorithm_of(method)->add(plan, &(mv_arguments){team, root, data, .traits = traits});
    } else if (method == MV_BINOMIAL) {
        binomial(plan, team, data, root, traits.commutes);
    } else if (method == MV_BINARY) {
        ascend(plan, &from_root, mv_binary_tree(&from_root), data, traits.element, 1);
    } else if (method == MV_IN_ORDER_BINARY) {
        ascend(plan, team, mv_in_order_tree(team), data, traits.element, 1);
        hand_over(plan, team, data, team->size - 1, root);
    } else if (method == MV_CHAIN || method == MV_PIPELINE) {
        ascend(plan, &from_root, mv_chain_tree(&from_root), data, traits.element,
               method == MV_CHAIN ? 1 : mv_segment_count(data));
    } else if (method == MV_RABENSEIFNER) {
        mv_reduce_rabenseifner(plan, team, data, root, traits);
    } else if (method == MV_TWO_LEVEL) {
        two_level(plan, team, data, root, traits);
    } else {
        mv_the_driver.collectives->reduce_linear(plan, team, data, root);
    }
}

/* The caller's group reduces to its rank 0, which sends the result to a rank of the other. */
static void reduce_and_send(mv_plan *plan, mv_span data, int target, mv_traits traits) {
    mv_team own = mv_team_of(mv_plan_comm(plan)), peers = mv_team_of_peers(own.comm);
    mv_reduce_among(plan, &own, data, 0, traits);
    mv_plan_fence(plan);
    if (own.rank == 0)
        mv_team_send(plan, &peers, data, target);
}

void mv_reduce_across_to_leaders(mv_plan *plan, mv_span data, mv_traits traits) {
    mv_team peers = mv_team_of_peers(mv_plan_comm(plan));
    reduce_and_send(plan, data, 0, traits);
    if (mv_plan_comm(plan)->rank == 0)
        mv_team_receive(plan, &peers, data, 0);
}

void mv_library_reduce_across(mv_plan *plan, mv_span data, int root, mv_traits traits) {
    mv_team peers = mv_team_of_peers(mv_plan_comm(plan));
    if (root == MPI_ROOT)
        mv_team_receive(plan, &peers, data, 0);
    else
        reduce_and_send(plan, data, root, traits);
}

void mv_add_reduce(mv_plan *plan, mv_span data, int root, mv_traits traits) {
    mv_team peers = mv_team_of_peers(mv_plan_comm(plan));
    if (data.bytes == 0)
        return;
    if (!mv_comm_is_inter(mv_plan_comm(plan)))
        mv_reduce_among(plan, &peers, data, root, traits);
    else
        mv_the_driver.collectives->reduce_across(plan, data, root, traits);
}
