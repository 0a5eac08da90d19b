/* Reduce_scatter and Reduce_scatter_block. */
#include "coll/algorithms.h"

/* p - 1 rounds of one piece. */
static void pairwise(mv_plan *plan, const mv_team *team, const mv_pieces *pieces) {
    mv_span own = mv_piece(pieces, team->rank), other = mv_plan_scratch_like(plan, own);
    for (int round = 1; round < team->size; round++) {
        int to = mv_team_around(team, round);
        mv_team_trade(plan, team, mv_piece(pieces, to), to, other, mv_team_around(team, -round));
        mv_plan_reduce(plan, other, own);
    }
}

/* Of a power of two of seats, the first `shared` have two ranks each. */
static int first_in_seat(int seat, int shared) {
    return seat + MV_MIN(seat, shared);
}

static mv_span pieces_of_seats(const mv_pieces *pieces, int first, int count, int shared) {
    return mv_piece_range(pieces, first_in_seat(first, shared), first_in_seat(first + count, shared));
}

/* log p rounds, each of which halves what a rank still reduces. Of two ranks in a seat the second acts for both. */
static void recursive_halving(mv_plan *plan, const mv_team *team, const mv_pieces *pieces) {
    int seats = mv_power_of_two_within(team->size), shared = team->size - seats, me = team->rank;
    bool shares = me < 2 * shared;
    if (shares && me % 2 == 0) {
        mv_team_trade(plan, team, pieces->all, me + 1, mv_piece(pieces, me), me + 1);
        return;
    }
    mv_span room = mv_plan_scratch_like(plan, pieces->all);
    if (shares) {
        mv_team_receive(plan, team, room, me - 1);
        mv_plan_fence(plan);
        mv_plan_reduce(plan, room, pieces->all);
    }
    for (int seat = shares ? me / 2 : me - shared, half = seats / 2; half > 0; half /= 2) {
        int peer = first_in_seat((seat ^ half) + 1, shared) - 1;
        mv_span kept = pieces_of_seats(pieces, seat & -half, half, shared), other = mv_subspan(room, 0, kept.bytes);
        mv_team_trade(plan, team, pieces_of_seats(pieces, (seat ^ half) & -half, half, shared), peer, other, peer);
        mv_plan_reduce(plan, other, kept);
    }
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
    enum { LONG = 512 * 1024 }; /* as in MPICH */
    mv_team team = mv_team_of(mv_plan_comm(plan));
    if (mv_comm_is_inter(team.comm)) {
        mv_reduce_across_to_leaders(plan, pieces->all, traits);
        hand_out(plan, &team, pieces);
    } else if (!traits.commutes) {
        mv_reduce_among(plan, &team, pieces->all, 0, traits);
        hand_out(plan, &team, pieces);
    } else if (pieces->all.bytes < LONG) {
        recursive_halving(plan, &team, pieces);
    } else {
        pairwise(plan, &team, pieces);
    }
}

void mv_add_reduce_scatter(mv_plan *plan, const mv_pieces *pieces, mv_traits traits) {
    if (pieces->all.bytes > 0)
        mv_the_driver.collectives->reduce_scatter(plan, pieces, traits);
}
