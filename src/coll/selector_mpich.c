/* The choices of MPICH 4.0 to 4.3 with the ch4 device, after its tuning files in maint/tuning/coll. */
#include "coll/choice.h"

/* Of Scatter or Gather. */
static mv_method for_pieces_across(const mv_question *asked) {
    if (asked->bytes * asked->team->size < 2048)
        return MV_REMOTE_LEADER;
    return asked->traits.nonblocking ? MV_LINEAR_NONBLOCKING : MV_LINEAR;
}

static mv_method for_bcast(const mv_question *asked) {
    enum { FEW_RANKS = 8, SHORT = 12288, LONG = 524288 };
    int size = asked->team->size;
    bool nonblocking = asked->traits.nonblocking, doubles = mv_is_power_of_two(size);
    if ((nonblocking || size < FEW_RANKS || asked->bytes < (doubles ? LONG : SHORT)) && mv_team_hosts(asked->team))
        return MV_TWO_LEVEL;
    int inclusive = !nonblocking; /* the blocking call counts a limit itself as below it */
    if (size < FEW_RANKS || asked->bytes < SHORT + inclusive)
        return nonblocking ? MV_BINOMIAL_NONBLOCKING : MV_BINOMIAL;
    return doubles && asked->bytes < LONG + inclusive ? MV_SCATTER_DOUBLING : MV_SCATTER_RING;
}

static bool is_worth_halving(const mv_question *asked, MPI_Count short_bytes) {
    return asked->bytes > short_bytes && asked->traits.predefined && mv_method_applies(asked, MV_RABENSEIFNER);
}

static mv_method for_reduce(const mv_question *asked) {
    if (mv_method_applies(asked, MV_TWO_LEVEL))
        return MV_TWO_LEVEL;
    return is_worth_halving(asked, 2048) ? MV_RABENSEIFNER : MV_BINOMIAL;
}

static mv_method for_allreduce(const mv_question *asked) {
    if (!asked->traits.nonblocking && mv_method_applies(asked, MV_TWO_LEVEL))
        return MV_TWO_LEVEL;
    return is_worth_halving(asked, asked->traits.nonblocking ? 2048 : 8) ? MV_RABENSEIFNER : MV_RECURSIVE_DOUBLING;
}

static mv_method for_allgather(const mv_question *asked) {
    MPI_Count total = asked->bytes * asked->team->size;
    if (mv_is_power_of_two(asked->team->size))
        return total < 524288 ? MV_RECURSIVE_DOUBLING : MV_RING;
    return total < 81920 ? MV_BRUCK : MV_RING;
}

static mv_method for_alltoall(const mv_question *asked) {
    if (asked->traits.in_place)
        return MV_SWAP;
    if (asked->team->size >= 8 && asked->bytes <= (asked->traits.nonblocking ? 2048 : 256))
        return MV_BRUCK;
    return asked->bytes <= 32768 ? MV_SCATTERED : MV_PAIRWISE;
}

static mv_method for_reduce_scatter(const mv_question *asked) {
    if (asked->traits.commutes)
        return asked->bytes < 524288 ? MV_RECURSIVE_HALVING : MV_SHIFT;
    return !asked->traits.varies && mv_is_power_of_two(asked->team->size) ? MV_BUTTERFLY : MV_RECURSIVE_DOUBLING;
}

mv_method mv_select_as_mpich(const mv_question *asked) {
    switch (asked->collective) {
    case MV_BCAST:
        return asked->inter ? MV_REMOTE_LEADER : for_bcast(asked);
    case MV_REDUCE:
        return for_reduce(asked);
    case MV_ALLREDUCE:
        return for_allreduce(asked);
    case MV_ALLGATHER:
    case MV_ALLGATHERV:
        return for_allgather(asked);
    case MV_ALLTOALL:
        return for_alltoall(asked);
    case MV_ALLTOALLV:
        return asked->traits.in_place ? MV_SWAP : MV_SCATTERED;
    case MV_BARRIER:
        return !asked->traits.nonblocking && mv_team_hosts(asked->team) ? MV_TWO_LEVEL : MV_BRUCK;
    case MV_REDUCE_SCATTER:
        return for_reduce_scatter(asked);
    case MV_SCAN:
        return mv_method_applies(asked, MV_TWO_LEVEL) ? MV_TWO_LEVEL : MV_RECURSIVE_DOUBLING;
    case MV_SCATTERV:
    case MV_GATHERV:
        return MV_LINEAR_NONBLOCKING;
    default:
        return asked->inter ? for_pieces_across(asked) : MV_BINOMIAL;
    }
}
