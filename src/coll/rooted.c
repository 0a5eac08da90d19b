/* Bcast, Scatter and Gather. */
#include "coll/algorithms.h"

static bool is_root(const mv_comm *comm, int root) {
    return mv_comm_is_inter(comm) ? root == MPI_ROOT : root == comm->rank;
}

static bool goes_direct(const mv_comm *comm) {
    return mv_world.setup.direct || mv_comm_is_inter(comm);
}

/* No message carries an empty piece, so nobody waits for one. */
static void send_unless_empty(mv_plan *plan, mv_span span, int peer) {
    if (span.bytes > 0)
        mv_plan_send(plan, span, mv_comm_peer_member(mv_plan_comm(plan), peer));
}

static void receive_unless_empty(mv_plan *plan, mv_span span, int peer) {
    if (span.bytes > 0)
        mv_plan_receive(plan, span, mv_comm_peer_member(mv_plan_comm(plan), peer));
}

static bool is_self(const mv_comm *comm, int peer) {
    return !mv_comm_is_inter(comm) && peer == comm->rank;
}

/* The ranks of a tree, numbered from its root. */
typedef struct tree {
    int size, root, position, reach;
} tree;

static tree tree_from(const mv_comm *comm, int root) {
    int size = mv_comm_group(comm)->size, position = (comm->rank - root + size) % size;
    return (tree){size, root, position, mv_binomial_reach(position, size)};
}

/* The rank that is `distance` further from the root. */
static int relative(const tree *ranks, int distance) {
    return (ranks->root + ranks->position + distance) % ranks->size;
}

static int subtree_size(const tree *ranks, int distance, int reach) {
    return MV_MIN(reach, ranks->size - ranks->position - distance);
}

/* log p rounds, each of the whole message. */
static void bcast_binomial(mv_plan *plan, mv_span data, const tree *ranks) {
    if (ranks->position > 0)
        mv_plan_receive(plan, data, relative(ranks, -ranks->reach));
    for (int distance = ranks->reach / 2; distance > 0; distance /= 2) {
        mv_plan_fence(plan);
        if (subtree_size(ranks, distance, distance) > 0)
            mv_plan_send(plan, data, relative(ranks, distance));
    }
}

void mv_add_bcast(mv_plan *plan, mv_span data, int root) {
    const mv_comm *comm = mv_plan_comm(plan);
    if (data.bytes == 0 || root == MPI_PROC_NULL)
        return;
    if (!goes_direct(comm)) {
        tree ranks = tree_from(comm, root);
        bcast_binomial(plan, data, &ranks);
    } else if (!is_root(comm, root)) {
        receive_unless_empty(plan, data, root);
    } else {
        for (int peer = 0; peer < mv_comm_peers(comm)->size; peer++)
            if (!is_self(comm, peer))
                send_unless_empty(plan, data, peer);
    }
}

/* The pieces of a rank's subtree, in the tree's order. At a root of rank 0 those are the pieces as they stand. */
static mv_pieces subtree_pieces(mv_plan *plan, const tree *ranks, const mv_pieces *pieces, const mv_span *mine) {
    int count = subtree_size(ranks, 0, ranks->reach);
    if (ranks->position == 0 && ranks->root == 0)
        return *pieces;
    if (ranks->position == 0)
        return (mv_pieces){.all = mv_plan_scratch_for(plan, pieces->all, pieces->all.bytes), .each = pieces->each};
    return (mv_pieces){.all = count > 1 ? mv_plan_scratch_for(plan, *mine, count * mine->bytes) : *mine,
                       .each = mine->bytes};
}

/* Copies `count` pieces so that the one at `shift` comes first. */
static void rotate(mv_plan *plan, const mv_pieces *from, const mv_pieces *to, int count, int shift) {
    mv_plan_copy(plan, mv_piece_range(from, shift, count), mv_piece_range(to, 0, count - shift));
    mv_plan_copy(plan, mv_piece_range(from, 0, shift), mv_piece_range(to, count - shift, count));
}

/* log p rounds, largest subtree first; the root sends each piece once. */
static void scatter_binomial(mv_plan *plan, const tree *ranks, const mv_pieces *pieces, const mv_span *mine) {
    mv_pieces held = subtree_pieces(plan, ranks, pieces, mine);
    if (ranks->position > 0)
        receive_unless_empty(plan, held.all, relative(ranks, -ranks->reach));
    else if (ranks->root != 0)
        rotate(plan, pieces, &held, ranks->size, ranks->root);
    for (int distance = ranks->reach / 2; distance > 0; distance /= 2) {
        int count = subtree_size(ranks, distance, distance);
        mv_plan_fence(plan);
        if (count > 0)
            send_unless_empty(plan, mv_piece_range(&held, distance, distance + count), relative(ranks, distance));
    }
    if (mine && mine->start != held.all.start)
        mv_plan_copy(plan, mv_piece(&held, 0), *mine);
}

void mv_add_scatter(mv_plan *plan, const mv_pieces *pieces, const mv_span *mine, int root, bool uniform) {
    const mv_comm *comm = mv_plan_comm(plan);
    if (uniform && !goes_direct(comm)) {
        tree ranks = tree_from(comm, root);
        scatter_binomial(plan, &ranks, pieces, mine);
    } else if (is_root(comm, root)) {
        for (int peer = 0; peer < mv_comm_peers(comm)->size; peer++) {
            if (!is_self(comm, peer))
                send_unless_empty(plan, mv_piece(pieces, peer), peer);
            else if (mine)
                mv_plan_copy(plan, mv_piece(pieces, peer), *mine);
        }
    } else if (root != MPI_PROC_NULL) {
        receive_unless_empty(plan, *mine, root);
    }
}

/* Scatter's tree, run backwards. */
static void gather_binomial(mv_plan *plan, const tree *ranks, const mv_span *mine, const mv_pieces *pieces) {
    mv_pieces held = subtree_pieces(plan, ranks, pieces, mine);
    mv_span own = mine ? *mine : mv_piece(pieces, ranks->root);
    if (own.start != held.all.start)
        mv_plan_copy(plan, own, mv_piece(&held, 0));
    for (int distance = 1; distance < ranks->reach; distance *= 2) {
        int count = subtree_size(ranks, distance, distance);
        if (count > 0)
            receive_unless_empty(plan, mv_piece_range(&held, distance, distance + count), relative(ranks, distance));
        mv_plan_fence(plan);
    }
    if (ranks->position > 0)
        send_unless_empty(plan, held.all, relative(ranks, -ranks->reach));
    else if (ranks->root != 0)
        rotate(plan, &held, pieces, ranks->size, ranks->size - ranks->root);
}

void mv_add_gather(mv_plan *plan, const mv_span *mine, const mv_pieces *pieces, int root, bool uniform) {
    const mv_comm *comm = mv_plan_comm(plan);
    if (uniform && !goes_direct(comm)) {
        tree ranks = tree_from(comm, root);
        gather_binomial(plan, &ranks, mine, pieces);
    } else if (is_root(comm, root)) {
        for (int peer = 0; peer < mv_comm_peers(comm)->size; peer++) {
            if (!is_self(comm, peer))
                receive_unless_empty(plan, mv_piece(pieces, peer), peer);
            else if (mine)
                mv_plan_copy(plan, *mine, mv_piece(pieces, peer));
        }
    } else if (root != MPI_PROC_NULL) {
        send_unless_empty(plan, *mine, root);
    }
}
