/* The names of the collectives that have a choice of algorithms, and of those algorithms. */
#ifndef MV_WIRE_ALGORITHMS_H
#define MV_WIRE_ALGORITHMS_H

#include <stdbool.h>

typedef enum mv_collective {
    MV_SCATTER,
    MV_BCAST,
    MV_GATHER,
    MV_REDUCE,
    MV_ALLREDUCE,
    MV_ALLGATHER,
    MV_ALLTOALL,
    MV_BARRIER,
    MV_REDUCE_SCATTER, /* and Reduce_scatter_block */
    MV_SCAN,           /* and Exscan */
    MV_SCATTERV,
    MV_GATHERV,
    MV_ALLGATHERV,
    MV_ALLTOALLV, /* and Alltoallw */
    MV_COLLECTIVES
} mv_collective;

/* The algorithms that have a file of their own in src/coll, and work within one group. A line gives a new mv_method,
 * the collective, the name for users, and the mv_algorithm that the file defines. */
/* clang-format off */
#define MV_ALGORITHM_FILES(X) \
    X(MV_NEIGHBOR, MV_ALLGATHER, "neighbor", mv_allgather_neighbor) \
    X(MV_SCATTER_HAN, MV_SCATTER, "han", mv_scatter_han) \
    X(MV_BCAST_HAN, MV_BCAST, "han", mv_bcast_han) \
    X(MV_GATHER_HAN, MV_GATHER, "han", mv_gather_han) \
    X(MV_REDUCE_HAN, MV_REDUCE, "han", mv_reduce_han) \
    X(MV_ALLREDUCE_HAN, MV_ALLREDUCE, "han", mv_allreduce_han) \
    X(MV_ALLGATHER_HAN, MV_ALLGATHER, "han", mv_allgather_han) \
    X(MV_BARRIER_HAN, MV_BARRIER, "han", mv_barrier_han) \
    /* clang-format on */

#define MV_METHOD_OF(method, collective, name, algorithm) method,

/* A way to go about a collective. Most serve several. */
typedef enum mv_method {
    MV_NO_METHOD,
    MV_LINEAR,
    MV_LINEAR_NONBLOCKING,
    MV_LINEAR_SYNC,
    MV_BINOMIAL,
    MV_BINOMIAL_NONBLOCKING,
    MV_KNOMIAL,
    MV_BINARY,
    MV_IN_ORDER_BINARY,
    MV_CHAIN,
    MV_PIPELINE,
    MV_SCATTER_DOUBLING,
    MV_SCATTER_RING,
    MV_REDUCE_BCAST,
    MV_RECURSIVE_DOUBLING,
    MV_RABENSEIFNER,
    MV_RING,
    MV_BRUCK,
    MV_SCATTERED,
    MV_PAIRWISE,
    MV_SHIFT,
    MV_SWAP,
    MV_TWO_LEVEL,
    MV_REMOTE_LEADER,
    MV_GATHER_BCAST,
    MV_REDUCE_SCATTERV,
    MV_RECURSIVE_HALVING,
    MV_BUTTERFLY,
    MV_ALGORITHM_FILES(MV_METHOD_OF) /* and last their number: */
    MV_METHODS
} mv_method;

/* Whose rules pick the methods. */
typedef enum mv_selector {
    MV_AS_PROFILE,
    MV_AS_MPICH,
    MV_AS_OPEN_MPI_4_0,
    MV_AS_OPEN_MPI, /* 4.1 */
    MV_AS_OPEN_MPI_5,
    MV_AS_SMPI
} mv_selector;

/* In lower case. */
const char *mv_collective_name(mv_collective collective);
/* MV_COLLECTIVES if there is none of that name. */
mv_collective mv_collective_named(const char *name);
const char *mv_method_name(mv_method method);
/* By the names of --selector, or SMPI's. MV_AS_PROFILE if there is none of that name. */
mv_selector mv_selector_named(const char *name);

/* An algorithm is an index into this list of a collective's methods, which ends in NULL. It is empty where
 * an intercommunicator offers no choice. */
const char *const *mv_algorithm_names(mv_collective collective, bool inter);
/* -1 if the list has no such name. */
int mv_algorithm_named(mv_collective collective, bool inter, const char *name);
mv_method mv_algorithm_method(mv_collective collective, bool inter, int algorithm);

#endif
