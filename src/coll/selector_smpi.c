/* The choices of SMPI 3.32's `default` selector. */
#include "coll/choice.h"

mv_method mv_select_as_smpi(const mv_question *asked) {
    switch (asked->collective) {
    case MV_BCAST:
        return asked->inter || asked->traits.nonblocking ? MV_LINEAR_NONBLOCKING : MV_BINOMIAL;
    case MV_REDUCE:
        return MV_LINEAR;
    case MV_ALLREDUCE:
        return MV_REDUCE_BCAST;
    case MV_REDUCE_SCATTER:
        return MV_REDUCE_SCATTERV;
    case MV_SCAN:
        return MV_RECURSIVE_DOUBLING;
    case MV_ALLTOALL:
        return mv_select_as_open_mpi(asked);
    default:
        return MV_LINEAR_NONBLOCKING;
    }
}
