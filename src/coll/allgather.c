#include "coll/algorithms.h"

/* Each rank sends its piece to all others at once. */
static void linear(mv_plan *plan, const mv_team *team, const mv_pieces *pieces) {
    for (int distance = 1; distance < team->size; distance++)
        mv_team_send(plan, team, mv_piece(pieces, team->rank), mv_team_around(team, -distance));
    for (int distance = 1; distance < team->size; distance++)
        mv_team_receive(plan, team, mv_piece(pieces, mv_team_around(team, distance)), mv_team_around(team, distance));
    mv_plan_fence(plan);
}

/* log p rounds, in which aligned blocks of ranks trade all that they have. */
static void recursive_doubling(mv_plan *plan, const mv_team *team, const mv_pieces *pieces) {
    for (int block = 1; block < team->size; block *= 2) {
        int peer = team->rank ^ block, own = team->rank & -block, theirs = own ^ block;
        mv_team_trade(plan, team, mv_piece_range(pieces, own, own + block), peer,
                      mv_piece_range(pieces, theirs, theirs + block), peer);
    }
}

/* The bytes of `count` pieces from `first` on, going round. */
static MPI_Count bytes_around(const mv_pieces *pieces, int size, int first, int count) {
    int wrapped = MV_MAX(first + count - size, 0);
    return mv_piece_range(pieces, first, first + count - wrapped).bytes + mv_piece_offset(pieces, wrapped);
}

/* Bruck's algorithm: a dissemination barrier that carries the pieces, which each rank keeps from its own on. */
static void bruck(mv_plan *plan, const mv_team *team, const mv_pieces *pieces) {
    int size = team->size, me = team->rank;
    mv_span held = mv_plan_scratch_like(plan, pieces->all), tail = mv_piece_range(pieces, me, size);
    mv_plan_copy(plan, mv_piece(pieces, me), held);
    for (int distance = 1; distance < size; distance *= 2) {
        int count = MV_MIN(distance, size - distance), source = mv_team_around(team, distance);
        mv_span out = mv_subspan(held, 0, bytes_around(pieces, size, me, count));
        mv_span in =
            mv_subspan(held, bytes_around(pieces, size, me, distance), bytes_around(pieces, size, source, count));
        mv_team_trade(plan, team, out, mv_team_around(team, -distance), in, source);
    }
    mv_plan_copy(plan, mv_subspan(held, 0, tail.bytes), tail);
    mv_plan_copy(plan, mv_subspan(held, tail.bytes, held.bytes - tail.bytes), mv_piece_range(pieces, 0, me));
}

/* p - 1 rounds, in which each rank passes its latest piece on. */
static void ring(mv_plan *plan, const mv_team *team, const mv_pieces *pieces) {
    for (int round = 1; round < team->size; round++)
        mv_team_trade(plan, team, mv_piece(pieces, mv_team_around(team, 1 - round)), mv_team_around(team, 1),
                      mv_piece(pieces, mv_team_around(team, -round)), mv_team_around(team, -1));
}

/* A Gatherv to rank 0, and a Bcast of all that it has. */
static void gather_and_bcast(mv_plan *plan, const mv_team *team, const mv_pieces *pieces, bool nonblocking) {
    mv_span mine = mv_piece(pieces, team->rank);
    mv_gather_among(plan, team, team->rank > 0 ? &mine : NULL, pieces, 0,
                    (mv_traits){.nonblocking = nonblocking, .varies = true});
    mv_plan_fence(plan);
    mv_bcast_among(plan, team, pieces->all, 0, (mv_traits){.nonblocking = nonblocking});
}

void mv_allgather_among(mv_plan *plan, const mv_team *team, const mv_pieces *pieces, mv_traits traits) {
    mv_method method = mv_choose_among(MV_ALLGATHER, team, pieces->all.bytes / team->size, traits);
    if (mv_algorithm_of(method))
        mv_algorithm_of(method)->add(plan, &(mv_arguments){team, .pieces = pieces, .traits = traits});
    else if (method == MV_RECURSIVE_DOUBLING)
        recursive_doubling(plan, team, pieces);
    else if (method == MV_BRUCK)
        bruck(plan, team, pieces);
    else if (method == MV_RING)
        ring(plan, team, pieces);
    else if (method == MV_GATHER_BCAST)
        gather_and_bcast(plan, team, pieces, traits.nonblocking);
    else
        linear(plan, team, pieces);
}

/* Each rank sends its piece to rank 0 of the other group, which broadcasts them. */
void mv_library_allgather_across(mv_plan *plan, mv_span mine, const mv_pieces *pieces, mv_traits traits) {
    mv_team own = mv_team_of(mv_plan_comm(plan)), peers = mv_team_of_peers(own.comm);
    mv_team_send(plan, &peers, mine, 0);
    for (int peer = 0; own.rank == 0 && peer < peers.size; peer++)
        mv_team_receive(plan, &peers, mv_piece(pieces, peer), peer);
    if (pieces->all.bytes == 0)
        return;
    mv_plan_fence(plan);
    mv_bcast_among(plan, &own, pieces->all, 0, (mv_traits){.nonblocking = traits.nonblocking});
}

void mv_add_allgather(mv_plan *plan, const mv_span *mine, const mv_pieces *pieces, mv_traits traits) {
    mv_team team = mv_team_of(mv_plan_comm(plan));
    if (mine && mv_comm_is_inter(team.comm)) {
        mv_the_driver.collectives->allgather_across(plan, *mine, pieces, traits);
        return;
    }
    if (mine)
        mv_plan_copy(plan, *mine, mv_piece(pieces, team.rank));
    if (pieces->all.bytes > 0)
        mv_allgather_among(plan, &team, pieces, traits);
}
