/* The set of algorithms that real libraries use. Each lies in the file of its collective. */
#include "coll/algorithms.h"

const mv_algorithm_set mv_library_algorithms = {
    .choose = mv_library_choose,
    .exchange = mv_library_exchange,
    .reduce_linear = mv_reduce_linear,
    .barrier_across = mv_library_barrier_across,
    .allgather_across = mv_library_allgather_across,
    .alltoall_across = mv_library_alltoall_across,
    .reduce_across = mv_library_reduce_across,
    .allreduce_across = mv_library_allreduce_across,
    .reduce_scatter = mv_library_reduce_scatter,
};
