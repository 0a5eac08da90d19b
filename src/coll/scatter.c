#include "coll/algorithms.h"
#include "coll/trees.h"

/* The root sends p - 1 messages, one after another or all at once. */
static void linear(mv_plan *plan, const mv_team *team, const mv_pieces *pieces, const mv_span *mine, int root,
                   bool blocking) {
    if (team->rank != root) {
        mv_team_receive(plan, team, *mine, root);
        return;
    }
    for (int peer = 0; peer < team->size; peer++) {
        if (peer != root)
            mv_team_send(plan, team, mv_piece(pieces, peer), peer);
        else if (mine)
            mv_plan_copy(plan, mv_piece(pieces, peer), *mine);
        if (blocking)
            mv_plan_fence(plan);
    }
}

/* log p rounds, largest subtree first; the root sends each piece once. A rank holds the pieces of its subtree. */
static void binomial(mv_plan *plan, const mv_team *team, const mv_pieces *pieces, const mv_span *mine, int root) {
    mv_team tree = mv_team_from(team, root);
    int reach = mv_binomial_reach(&tree), count = mv_ranks_within(&tree, reach);
    if (tree.rank > 0 && count == 1) {
        mv_team_receive(plan, &tree, *mine, tree.rank - reach);
        return;
    }
    mv_pieces held = team->rank == 0 && root == 0
                         ? *pieces
                         : mv_plan_scratch_pieces(plan, tree.rank > 0 ? *mine : mv_piece(pieces, 0), count);
    if (tree.rank > 0)
        mv_team_receive(plan, &tree, held.all, tree.rank - reach);
    else if (root != 0)
        mv_plan_rotate(plan, pieces, &held, count, root);
    for (int distance = reach / 2; distance > 0; distance /= 2) {
        if (distance >= count)
            continue;
        mv_plan_fence(plan);
        mv_team_send(plan, &tree, mv_piece_range(&held, distance, MV_MIN(2 * distance, count)), tree.rank + distance);
    }
    if (mine)
        mv_plan_copy(plan, mv_piece(&held, 0), *mine);
}

mv_pieces mv_sort_by_host(mv_plan *plan, const mv_hosts *hosts, const mv_pieces *pieces) {
    if (hosts->in_order)
        return *pieces;
    int count = hosts->starts[hosts->count];
    mv_pieces sorted = mv_plan_scratch_pieces(plan, mv_piece(pieces, 0), count);
    for (int entry = 0; entry < count; entry++)
        mv_plan_copy(plan, mv_piece(pieces, hosts->ranks[entry]), mv_piece(&sorted, entry));
    return sorted;
}

/* Returns the pieces of the root's own host. */
static mv_pieces send_to_leaders(mv_plan *plan, const mv_hosts *hosts, const mv_team *leaders,
                                 const mv_pieces *pieces) {
    mv_pieces sorted = mv_sort_by_host(plan, hosts, pieces), kept = {.each = pieces->each};
    for (int host = 0; host < hosts->count; host++) {
        mv_span block = mv_piece_range(&sorted, hosts->starts[host], hosts->starts[host + 1]);
        if (host == leaders->rank)
            kept.all = block;
        else
            mv_team_send(plan, leaders, block, host);
    }
    return kept;
}

/* One message to each host, whose leader hands the pieces out; on both levels all sends go at once. */
static void two_level(mv_plan *plan, const mv_team *team, const mv_pieces *pieces, const mv_span *mine, int root) {
    mv_levels levels = mv_team_levels(team, root);
    mv_pieces held = {0};
    if (team->rank == root) {
        held = send_to_leaders(plan, mv_team_hosts(team), &levels.leaders, pieces);
    } else if (levels.leads) {
        held = mv_plan_scratch_pieces(plan, *mine, levels.local.size);
        mv_team_receive(plan, &levels.leaders, held.all, levels.root);
    }
    mv_plan_fence(plan);
    linear(plan, &levels.local, &held, mine, levels.leader, false);
}

static void scatter_by(mv_plan *plan, mv_method method, const mv_team *team, const mv_pieces *pieces,
                       const mv_span *mine, int root, mv_traits traits) {
    if (mv_algorithm_of(method))
        mv_algorithm_of(method)->add(plan,
                                     &(mv_arguments){team, root, .mine = mine, .pieces = pieces, .traits = traits});
    else if (method == MV_BINOMIAL)
        binomial(plan, team, pieces, mine, root);
    else if (method == MV_TWO_LEVEL)
        two_level(plan, team, pieces, mine, root);
    else
        linear(plan, team, pieces, mine, root, method == MV_LINEAR);
}

void mv_scatter_among(mv_plan *plan, const mv_team *team, const mv_pieces *pieces, const mv_span *mine, int root,
                      mv_traits traits) {
    MPI_Count bytes = team->rank == root ? pieces->each : mine->bytes;
    scatter_by(plan, mv_choose_among(MV_SCATTER, team, bytes, traits), team, pieces, mine, root, traits);
}

/* The far side of `remote-leader`: its rank 0 takes all the pieces in one message, and scatters them. */
static void scatter_from_leader(mv_plan *plan, const mv_team *peers, mv_span mine, int root, mv_traits traits) {
    mv_team own = mv_team_of(mv_plan_comm(plan));
    mv_pieces held = {0};
    if (own.rank == 0) {
        held = mv_plan_scratch_pieces(plan, mine, own.size);
        mv_team_receive(plan, peers, held.all, root);
        mv_plan_fence(plan);
    }
    mv_scatter_among(plan, &own, &held, &mine, 0, traits);
}

void mv_add_scatter(mv_plan *plan, const mv_pieces *pieces, const mv_span *mine, int root, mv_traits traits) {
    if (root == MPI_PROC_NULL)
        return;
    const mv_comm *comm = mv_plan_comm(plan);
    mv_team peers = mv_team_of_peers(comm);
    bool is_root = peers.rank == root;
    mv_method method = mv_choose_rooted(MV_SCATTER, comm, root, is_root ? pieces->each : mine->bytes, traits);
    if (method != MV_REMOTE_LEADER)
        scatter_by(plan, method, &peers, pieces, mine, root, traits);
    else if (is_root)
        mv_team_send(plan, &peers, pieces->all, 0);
    else
        scatter_from_leader(plan, &peers, *mine, root, mv_using(traits, MV_NO_METHOD));
}
