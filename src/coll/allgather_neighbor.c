/* Allgather by neighbour exchange, in p / 2 rounds. Pairs of ranks share their pieces; then each rank passes its latest
 * two to either side in turn. */
#include "coll/choice.h"

/* The pieces of the pair of ranks that is so many pairs further round. */
static mv_span pieces_of_pair(const mv_team *team, const mv_pieces *pieces, int distance) {
    int first = mv_team_around(team, 2 * distance) & ~1;
    return mv_piece_range(pieces, first, first + 2);
}

static void add(mv_plan *plan, const mv_arguments *given) {
    const mv_team *team = given->team;
    const mv_pieces *pieces = given->pieces;
    int partner = team->rank ^ 1, side = partner - team->rank;
    mv_team_trade(plan, team, mv_piece(pieces, team->rank), partner, mv_piece(pieces, partner), partner);
    mv_span latest = pieces_of_pair(team, pieces, 0);
    for (int round = 1; round < team->size / 2; round++) {
        side = -side;
        mv_span next = pieces_of_pair(team, pieces, side * ((round + 1) / 2));
        mv_team_trade(plan, team, latest, mv_team_around(team, side), next, mv_team_around(team, side));
        latest = next;
    }
}

static bool applies(const mv_question *asked) {
    return asked->team->size % 2 == 0;
}

const mv_algorithm mv_allgather_neighbor = {add, applies};
