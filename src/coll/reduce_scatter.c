/* Reduce_scatter and Reduce_scatter_block. */
#include "coll/algorithms.h"
#include "coll/doubling.h"

/* p - 1 rounds of one piece. */
static void pairwise(mv_plan *plan, const mv_team *team, const mv_pieces *pieces) {
    mv_span own = mv_piece(pieces, team->rank), other = mv_plan_scratch_like(plan, own);
    for (int round = 1; round < team->size; round++) {
        int to = mv_team_around(team, round);
        mv_team_trade(plan, team, mv_piece(pieces, to), to, other, mv_team_around(team, -round));
        mv_plan_reduce(plan, other, own);
    }
}

void mv_reduce_scatter_ring(mv_plan *plan, const mv_team *team, const mv_pieces *pieces) {
    MPI_Count longest = mv_piece(pieces, 0).bytes;
    for (int peer = 1; pieces->offsets && peer < team->size; peer++)
        longest = MV_MAX(longest, mv_piece(pieces, peer).bytes);
    mv_span room = mv_plan_scratch_for(plan, pieces->all, longest);
    for (int round = 1; round < team->size; round++) {
        mv_span own = mv_piece(pieces, mv_team_around(team, -round - 1)), other = mv_subspan(room, 0, own.bytes);
        mv_team_trade(plan, team, mv_piece(pieces, mv_team_around(team, -round)), mv_team_around(team, 1), other,
                      mv_team_around(team, -1));
        mv_plan_reduce(plan, other, own);
    }
}

/* Of a power of two of seats, the first `shared` have two ranks each, of which the second acts for both. */
typedef struct table {
    mv_plan *plan;
    const mv_team *team;
    const mv_pieces *pieces;
    int seats, shared, seat;
    mv_span room;
} table;

static int first_in_seat(const table *at, int seat) {
    return seat + MV_MIN(seat, at->shared);
}

static int actor_in_seat(const table *at, int seat) {
    return first_in_seat(at, seat + 1) - 1;
}

static mv_span pieces_of_seats(const table *at, int first, int count) {
    return mv_piece_range(at->pieces, first_in_seat(at, first), first_in_seat(at, first + count));
}

/* Of the pieces of 2 * `half` seats, keeps the half that starts at `first` and gives the other to a seat. */
static void halve(const table *at, int first, int half, int seat, bool in_order) {
    int peer = actor_in_seat(at, seat);
    mv_span kept = pieces_of_seats(at, first, half), other = mv_subspan(at->room, 0, kept.bytes);
    mv_team_trade(at->plan, at->team, pieces_of_seats(at, first ^ half, half), peer, other, peer);
    if (in_order && seat > at->seat)
        mv_plan_append_operand(at->plan, kept, other);
    else
        mv_plan_reduce(at->plan, other, kept);
}

/* log p rounds at distances that halve, as does what a rank still reduces. */
static void recursive_halving(const table *at) {
    for (int half = at->seats / 2; half > 0; half /= 2)
        halve(at, at->seat & -half, half, at->seat ^ half, false);
}

/* The distances double, which keeps the order of the operands. A seat is left with the result for its mirror image,
 * the seat with its bits reversed. */
static void butterfly(const table *at) {
    int mirror = 0;
    for (int bit = 1, half = at->seats / 2; half > 0; bit *= 2, half /= 2) {
        mirror += at->seat & bit ? half : 0;
        halve(at, mirror, half, at->seat ^ bit, true);
    }
    if (mirror != at->seat)
        mv_team_trade(at->plan, at->team, pieces_of_seats(at, mirror, 1), actor_in_seat(at, mirror),
                      pieces_of_seats(at, at->seat, 1), actor_in_seat(at, mirror));
}

static void among_seats(mv_plan *plan, const mv_team *team, const mv_pieces *pieces, void (*rounds)(const table *)) {
    int seats = mv_power_of_two_within(team->size), shared = team->size - seats, me = team->rank;
    bool shares = me < 2 * shared;
    if (shares && me % 2 == 0) {
        mv_team_trade(plan, team, pieces->all, me + 1, mv_piece(pieces, me), me + 1);
        return;
    }
    table at = {
        plan, team, pieces, seats, shared, shares ? me / 2 : me - shared, mv_plan_scratch_like(plan, pieces->all)};
    if (shares) {
        mv_team_receive(plan, team, at.room, me - 1);
        mv_plan_fence(plan);
        mv_plan_reduce(plan, at.room, pieces->all);
    }
    rounds(&at);
    if (shares)
        mv_team_send(plan, team, mv_piece(pieces, me - 1), me - 1);
}

/* Rank 0 has the whole result. */
static void hand_out(mv_plan *plan, const mv_team *team, const mv_pieces *pieces) {
    mv_plan_fence(plan);
    if (team->rank > 0)
        mv_team_receive(plan, team, mv_piece(pieces, team->rank), 0);
    for (int peer = 1; team->rank == 0 && peer < team->size; peer++)
        mv_team_send(plan, team, mv_piece(pieces, peer), peer);
}

void mv_library_reduce_scatter(mv_plan *plan, const mv_pieces *pieces, mv_traits traits) {
    mv_team team = mv_team_of(mv_plan_comm(plan));
    if (mv_comm_is_inter(team.comm)) {
        mv_reduce_across_to_leaders(plan, pieces->all, traits);
        hand_out(plan, &team, pieces);
        return;
    }
    traits.varies |= pieces->offsets != NULL;
    mv_method method = mv_choose_among(MV_REDUCE_SCATTER, &team, pieces->all.bytes, traits);
    if (mv_algorithm_of(method)) {
        mv_algorithm_of(method)->add(plan, &(mv_arguments){&team, .pieces = pieces, .traits = traits});
    } else if (method == MV_RECURSIVE_HALVING || method == MV_BUTTERFLY) {
        among_seats(plan, &team, pieces, method == MV_BUTTERFLY ? butterfly : recursive_halving);
    } else if (method == MV_RECURSIVE_DOUBLING) {
        mv_allreduce_doubling(plan, &team, pieces->all);
    } else if (method == MV_RING) {
        mv_reduce_scatter_ring(plan, &team, pieces);
    } else if (method == MV_SHIFT) {
        pairwise(plan, &team, pieces);
    } else {
        mv_reduce_among(plan, &team, pieces->all, 0, mv_using(traits, MV_NO_METHOD));
        hand_out(plan, &team, pieces);
    }
}

void mv_add_reduce_scatter(mv_plan *plan, const mv_pieces *pieces, mv_traits traits) {
    if (pieces->all.bytes > 0)
        mv_the_driver.collectives->reduce_scatter(plan, pieces, traits);
}
