#include "mpi_model/machine.h"

#include "mpi_model/driver.h"

int mv_trait_shown(mv_trait trait, int ways) {
    if (ways < 2)
        return 0;
    mv_the_driver.trait_matters(trait, ways);
    return mv_the_driver.way_of(trait);
}

/* A lone rank is on the first node, whichever way. */
static bool may_move(int rank) {
    return (mv_world.setup.launched > 1 || rank > 0) && !mv_world.ranks[rank].is_pinned;
}

int mv_node_of(int rank) {
    int size = mv_world.setup.launched;
    switch (may_move(rank) ? mv_the_driver.way_of(MV_PLACEMENT) : MV_AS_PLACED) {
    case MV_ONE_NODE:
        return 0;
    case MV_ROUND_ROBIN:
        return rank % 2;
    case MV_BLOCKS:
        return 2 * rank >= size;
    case MV_UNEVEN_BLOCKS:
        return rank >= size - 1;
    default:
        return mv_world.setup.host_of[rank];
    }
}

/* An odd number of ranks makes uneven blocks anyway. */
int mv_node_shown(int rank) {
    int size = rank < mv_world.setup.launched ? mv_world.setup.launched : MV_MAX(mv_world.setup.launched, 3);
    mv_trait_shown(MV_PLACEMENT, size <= 2 ? size : MV_PLACEMENTS - size % 2);
    return mv_node_of(rank);
}

const char *mv_node_name(int rank) {
    return mv_world.setup.host_names[mv_node_shown(rank)];
}

int mv_rank_numbered(int position, int size, int numbering) {
    switch (numbering) {
    case MV_ROTATED:
        return (position + 1) % size;
    case MV_REVERSED:
        return size - 1 - position;
    case MV_FIRST_TWO_SWAPPED:
        return position < 2 && size > 1 ? 1 - position : position;
    default:
        return position;
    }
}
