#include "coll/algorithms.h"
#include "coll/trees.h"

/* The root takes p - 1 messages: one after another, all at once, or each when it has asked for it. */
static void linear(mv_plan *plan, mv_method method, const mv_team *team, const mv_span *mine, const mv_pieces *pieces,
                   int root) {
    static const mv_span go_ahead;
    if (team->rank != root) {
        if (method == MV_LINEAR_SYNC && mine->bytes > 0) {
            mv_plan_receive(plan, go_ahead, mv_team_member(team, root));
            mv_plan_fence(plan);
        }
        mv_team_send(plan, team, *mine, root);
        return;
    }
    for (int peer = 0; peer < team->size; peer++) {
        if (peer != root && method == MV_LINEAR_SYNC && pieces->each > 0)
            mv_plan_send(plan, go_ahead, mv_team_member(team, peer));
        if (peer != root)
            mv_team_receive(plan, team, mv_piece(pieces, peer), peer);
        else if (mine)
            mv_plan_copy(plan, *mine, mv_piece(pieces, peer));
        if (method != MV_LINEAR_NONBLOCKING)
            mv_plan_fence(plan);
    }
}

/* log p rounds, smallest subtree first. A rank collects the pieces of its subtree. */
static void binomial(mv_plan *plan, const mv_team *team, const mv_span *mine, const mv_pieces *pieces, int root) {
    mv_team tree = mv_team_from(team, root);
    int reach = mv_binomial_reach(&tree), count = mv_ranks_within(&tree, reach);
    if (tree.rank > 0 && count == 1) {
        mv_team_send(plan, &tree, *mine, tree.rank - reach);
        return;
    }
    bool in_order = team->rank == 0 && root == 0;
    mv_pieces held =
        in_order ? *pieces : mv_plan_scratch_pieces(plan, tree.rank > 0 ? *mine : mv_piece(pieces, 0), count);
    if (mine || !in_order)
        mv_plan_copy(plan, mine ? *mine : mv_piece(pieces, root), mv_piece(&held, 0));
    for (int distance = 1; distance < count; distance *= 2) {
        mv_team_receive(plan, &tree, mv_piece_range(&held, distance, MV_MIN(2 * distance, count)),
                        tree.rank + distance);
        mv_plan_fence(plan);
    }
    if (tree.rank > 0)
        mv_team_send(plan, &tree, held.all, tree.rank - reach);
    else if (!in_order)
        mv_plan_rotate(plan, &held, pieces, count, count - root);
}

static void gather_by(mv_plan *plan, mv_method method, const mv_team *team, const mv_span *mine,
                      const mv_pieces *pieces, int root, mv_traits traits) {
    if (mv_algorithm_of(method))
        mv_algorithm_of(method)->add(plan,
                                     &(mv_arguments){team, root, .mine = mine, .pieces = pieces, .traits = traits});
    else if (method == MV_BINOMIAL)
        binomial(plan, team, mine, pieces, root);
    else
        linear(plan, method, team, mine, pieces, root);
}

void mv_gather_among(mv_plan *plan, const mv_team *team, const mv_span *mine, const mv_pieces *pieces, int root,
                     mv_traits traits) {
    MPI_Count bytes = team->rank == root ? pieces->each : mine->bytes;
    gather_by(plan, mv_choose_among(MV_GATHER, team, bytes, traits), team, mine, pieces, root, traits);
}

/* The far side of `remote-leader`: its rank 0 gathers the pieces, and sends them in one message. */
static void gather_at_leader(mv_plan *plan, const mv_team *peers, mv_span mine, int root, mv_traits traits) {
    mv_team own = mv_team_of(mv_plan_comm(plan));
    mv_pieces held = own.rank == 0 ? mv_plan_scratch_pieces(plan, mine, own.size) : (mv_pieces){0};
    mv_gather_among(plan, &own, &mine, &held, 0, traits);
    if (own.rank == 0) {
        mv_plan_fence(plan);
        mv_team_send(plan, peers, held.all, root);
    }
}

void mv_add_gather(mv_plan *plan, const mv_span *mine, const mv_pieces *pieces, int root, mv_traits traits) {
    if (root == MPI_PROC_NULL)
        return;
    const mv_comm *comm = mv_plan_comm(plan);
    mv_team peers = mv_team_of_peers(comm);
    bool is_root = peers.rank == root;
    mv_method method = mv_choose_rooted(MV_GATHER, comm, root, is_root ? pieces->each : mine->bytes, traits);
    if (method != MV_REMOTE_LEADER)
        gather_by(plan, method, &peers, mine, pieces, root, traits);
    else if (is_root)
        mv_team_receive(plan, &peers, pieces->all, 0);
    else
        gather_at_leader(plan, &peers, *mine, root, mv_using(traits, MV_NO_METHOD));
}
