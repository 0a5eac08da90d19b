#include "coll/algorithms.h"

#include <string.h>

/* Each rank trades with `window` peers at a time, the nearest first. */
static void in_windows(mv_plan *plan, const mv_team *team, const mv_pieces *out, const mv_pieces *in, int window) {
    for (int first = 1; first < team->size; first += window) {
        int end = first + MV_MIN(window, team->size - first);
        for (int distance = first; distance < end; distance++)
            mv_team_send(plan, team, mv_piece(out, mv_team_around(team, -distance)), mv_team_around(team, -distance));
        for (int distance = first; distance < end; distance++)
            mv_team_receive(plan, team, mv_piece(in, mv_team_around(team, distance)), mv_team_around(team, distance));
        mv_plan_fence(plan);
    }
}

/* p - 1 rounds of one send and one receive: with one partner if `paired`, else ahead and from behind. */
static void in_rounds(mv_plan *plan, const mv_team *team, const mv_pieces *out, const mv_pieces *in, bool paired) {
    for (int round = 1; round < team->size; round++) {
        int to = paired ? team->rank ^ round : mv_team_around(team, round),
            from = paired ? to : mv_team_around(team, -round);
        mv_team_trade(plan, team, mv_piece(out, to), to, mv_piece(in, from), from);
    }
}

/* Each rank trades with the others in the order of their ranks, so the last pair waits for 2p - 4 rounds. */
static void swap(mv_plan *plan, const mv_team *team, const mv_pieces *out, const mv_pieces *in) {
    for (int peer = 0; peer < team->size; peer++)
        if (peer != team->rank)
            mv_team_trade(plan, team, mv_piece(out, peer), peer, mv_piece(in, peer), peer);
}

/* Bruck's algorithm moves up to p pieces at a time between two places, which one step does. */
typedef struct shuffle {
    mv_pieces held, other;
    int size;
    int bit;  /* `other` has the pieces whose index has this bit */
    int rank; /* `other` has the pieces in the order of their senders to this rank */
} shuffle;

static void copy_piece(const mv_pieces *from, int source, const mv_pieces *to, int target) {
    memcpy(to->all.start + target * to->each, from->all.start + source * from->each,
           (size_t)MV_MIN(from->each, to->each));
}

static void pick(mv_plan *plan, void *argument) {
    (void)plan;
    const shuffle *move = argument;
    for (int index = move->bit, place = 0; index < move->size; index = (index + 1) | move->bit)
        copy_piece(&move->held, index, &move->other, place++);
}

static void put_back(mv_plan *plan, void *argument) {
    (void)plan;
    const shuffle *move = argument;
    for (int index = move->bit, place = 0; index < move->size; index = (index + 1) | move->bit)
        copy_piece(&move->other, place++, &move->held, index);
}

static void deliver(mv_plan *plan, void *argument) {
    (void)plan;
    const shuffle *move = argument;
    for (int index = 0; index < move->size; index++)
        copy_piece(&move->held, index, &move->other, (move->rank - index + move->size) % move->size);
}

/* The copy has no memory, and is only there to take time, and to notice pieces that are too long. */
static void add_shuffle(mv_plan *plan, void (*function)(mv_plan *, void *), shuffle move, int count) {
    mv_plan_copy_pieces(plan, (mv_span){NULL, count * move.held.each}, (mv_span){NULL, count * move.other.each}, count);
    if (move.held.all.start)
        mv_plan_run(plan, function, memcpy(mv_plan_scratch(plan, sizeof move).start, &move, sizeof move));
}

/* log p rounds. A piece is held at the index of how far it has to go, and takes a hop for each bit of that. */
static void bruck(mv_plan *plan, const mv_team *team, const mv_pieces *out, const mv_pieces *in) {
    int size = team->size;
    mv_pieces held = mv_plan_scratch_pieces(plan, mv_piece(out, 0), size);
    mv_pieces leaving = mv_plan_scratch_pieces(plan, mv_piece(out, 0), size / 2);
    mv_pieces arriving = mv_plan_scratch_pieces(plan, mv_piece(out, 0), size / 2);
    mv_plan_rotate(plan, out, &held, size, team->rank);
    for (int bit = 1; bit < size; bit *= 2) {
        int count = size / (2 * bit) * bit + MV_MAX(size % (2 * bit) - bit, 0);
        add_shuffle(plan, pick, (shuffle){held, leaving, size, .bit = bit}, count);
        mv_team_trade(plan, team, mv_piece_range(&leaving, 0, count), mv_team_around(team, bit),
                      mv_piece_range(&arriving, 0, count), mv_team_around(team, -bit));
        add_shuffle(plan, put_back, (shuffle){held, arriving, size, .bit = bit}, count);
    }
    add_shuffle(plan, deliver, (shuffle){held, *in, size, .rank = team->rank}, size);
}

/* As many rounds as the larger group has ranks, of at most one send and one receive. */
void mv_library_alltoall_across(mv_plan *plan, const mv_pieces *out, const mv_pieces *in) {
    mv_team own = mv_team_of(mv_plan_comm(plan)), peers = mv_team_of_peers(own.comm);
    int rounds = MV_MAX(own.size, peers.size);
    for (int round = 0; round < rounds; round++) {
        int to = (own.rank + round) % rounds, from = (own.rank - round + rounds) % rounds;
        if (to < peers.size)
            mv_team_send(plan, &peers, mv_piece(out, to), to);
        if (from < peers.size)
            mv_team_receive(plan, &peers, mv_piece(in, from), from);
        mv_plan_fence(plan);
    }
}

void mv_add_alltoall(mv_plan *plan, const mv_pieces *out, const mv_pieces *in, mv_traits traits) {
    enum { WINDOW = 32 }; /* as in MPICH */
    mv_team team = mv_team_of(mv_plan_comm(plan));
    if (mv_comm_is_inter(team.comm)) {
        mv_the_driver.collectives->alltoall_across(plan, out, in);
        return;
    }
    traits.has_types = mv_plan_family(plan) == MV_FN_ALLTOALLW;
    mv_method method = mv_choose_among(MV_ALLTOALL, &team, out->each, traits);
    if (mv_algorithm_of(method)) {
        mv_algorithm_of(method)->add(plan, &(mv_arguments){&team, .pieces = in, .out = out, .traits = traits});
        return;
    }
    if (method == MV_BRUCK) {
        bruck(plan, &team, out, in);
        return;
    }
    mv_plan_copy(plan, mv_piece(out, team.rank), mv_piece(in, team.rank));
    if (method == MV_PAIRWISE || method == MV_SHIFT)
        in_rounds(plan, &team, out, in, method == MV_PAIRWISE && mv_is_power_of_two(team.size));
    else if (method == MV_SWAP)
        swap(plan, &team, out, in);
    else
        in_windows(plan, &team, out, in, method == MV_SCATTERED ? WINDOW : team.size);
}
