/* The fixed rules of the `tuned` component in Open MPI 4.0, which 4.1 replaced. For a tree that they cut into segments
 * there is only the plain tree here. */
#include "coll/choice.h"

/* Whether the ranks are below a line that was fitted against the bytes. */
static bool is_below(const mv_question *asked, double per_byte, double base) {
    return asked->team->size < per_byte * (double)asked->bytes + base;
}

static mv_method for_bcast(const mv_question *asked) {
    if (asked->bytes < 2048)
        return MV_BINOMIAL_NONBLOCKING;
    bool is_split = asked->bytes < 370728 || (asked->team->size < 13 && !is_below(asked, 1.6134e-6, 2.1102));
    return is_split ? MV_BINARY : MV_PIPELINE;
}

static mv_method for_gather(const mv_question *asked) {
    if (asked->bytes > 6000)
        return MV_LINEAR_SYNC;
    return asked->team->size > (asked->bytes < 1024 ? 10 : 60) ? MV_BINOMIAL : MV_LINEAR;
}

static mv_method for_reduce(const mv_question *asked) {
    int size = asked->team->size;
    if (!asked->traits.commutes)
        return size < 12 && asked->bytes < 2048 ? MV_LINEAR : MV_IN_ORDER_BINARY;
    if (size < 8 && asked->bytes < 512)
        return MV_LINEAR;
    if (asked->bytes < (size < 8 ? 20480 : 2048) || !is_below(asked, 0.6016 / 1024, 1.3496))
        return MV_BINOMIAL;
    return is_below(asked, 0.0410 / 1024, 9.7128) && !is_below(asked, 0.0422 / 1024, 1.1614) ? MV_BINARY : MV_PIPELINE;
}

static mv_method for_allreduce(const mv_question *asked) {
    if (asked->bytes < 10000)
        return MV_RECURSIVE_DOUBLING;
    bool has_elements = asked->bytes > asked->team->size * asked->traits.element;
    return asked->traits.commutes && has_elements ? MV_RING : MV_REDUCE_BCAST;
}

static mv_method for_allgather(const mv_question *asked) {
    int size = asked->team->size;
    if (asked->bytes * size >= 50000)
        return size % 2 ? MV_RING : MV_NEIGHBOR;
    return asked->collective == MV_ALLGATHER && mv_is_power_of_two(size) ? MV_RECURSIVE_DOUBLING : MV_BRUCK;
}

static mv_method for_alltoall(const mv_question *asked) {
    if (asked->bytes < 200 && asked->team->size > 12)
        return MV_BRUCK;
    return asked->bytes < 3000 && asked->team->size > 2 ? MV_LINEAR_NONBLOCKING : MV_SHIFT;
}

static mv_method for_reduce_scatter(const mv_question *asked) {
    if (!asked->traits.commutes || !asked->traits.varies)
        return MV_REDUCE_SCATTERV;
    bool is_short = asked->bytes <= (mv_is_power_of_two(asked->team->size) ? 256 : 12) * 1024L;
    return is_short || !is_below(asked, 0.0012, 8) ? MV_RECURSIVE_HALVING : MV_RING;
}

mv_method mv_select_as_open_mpi_4_0(const mv_question *asked) {
    bool exchanges = asked->collective == MV_ALLTOALL || asked->collective == MV_ALLTOALLV;
    if (asked->inter || asked->traits.nonblocking || asked->traits.has_types || (exchanges && asked->traits.in_place))
        return mv_select_as_open_mpi(asked);
    switch (asked->collective) {
    case MV_SCATTER:
        return asked->team->size > 10 && asked->bytes < 300 ? MV_BINOMIAL : MV_LINEAR;
    case MV_BCAST:
        return for_bcast(asked);
    case MV_GATHER:
        return for_gather(asked);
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
        return MV_SHIFT;
    case MV_BARRIER:
        return mv_is_power_of_two(asked->team->size) ? MV_RECURSIVE_DOUBLING : MV_BRUCK;
    case MV_REDUCE_SCATTER:
        return for_reduce_scatter(asked);
    default:
        return mv_select_as_open_mpi(asked);
    }
}
