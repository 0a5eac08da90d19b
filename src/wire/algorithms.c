#include "wire/algorithms.h"

#include <string.h>

#define NAME_OF(method, collective, name, algorithm) [method] = (name),
#define OWNER_OF(method, collective, name, algorithm) {method, collective},

static const char *const method_names[MV_METHODS] = {
    [MV_LINEAR] = "linear",
    [MV_LINEAR_NONBLOCKING] = "linear-nonblocking",
    [MV_LINEAR_SYNC] = "linear-sync",
    [MV_BINOMIAL] = "binomial",
    [MV_BINOMIAL_NONBLOCKING] = "binomial-nonblocking",
    [MV_KNOMIAL] = "knomial",
    [MV_BINARY] = "binary",
    [MV_IN_ORDER_BINARY] = "in-order-binary",
    [MV_CHAIN] = "chain",
    [MV_PIPELINE] = "pipeline",
    [MV_SCATTER_DOUBLING] = "scatter-doubling",
    [MV_SCATTER_RING] = "scatter-ring",
    [MV_REDUCE_BCAST] = "reduce-bcast",
    [MV_RECURSIVE_DOUBLING] = "recursive-doubling",
    [MV_RABENSEIFNER] = "rabenseifner",
    [MV_RING] = "ring",
    [MV_BRUCK] = "bruck",
    [MV_SCATTERED] = "scattered",
    [MV_PAIRWISE] = "pairwise",
    [MV_SHIFT] = "shift",
    [MV_SWAP] = "swap",
    [MV_TWO_LEVEL] = "two-level",
    [MV_REMOTE_LEADER] = "remote-leader",
    [MV_GATHER_BCAST] = "gather-bcast",
    [MV_REDUCE_SCATTERV] = "reduce-scatterv",
    [MV_RECURSIVE_HALVING] = "recursive-halving",
    [MV_BUTTERFLY] = "butterfly",
    MV_ALGORITHM_FILES(NAME_OF) /* each with its comma */
};

static const struct {
    mv_method method;
    mv_collective collective;
} files[] = {MV_ALGORITHM_FILES(OWNER_OF)};

/* With the methods that the collective's own file implements. */
static const struct {
    const char *name;
    mv_method methods[2][MV_METHODS]; /* within a group, and between two */
} collectives[MV_COLLECTIVES] = {
    [MV_SCATTER] = {"scatter",
                    {{MV_LINEAR, MV_LINEAR_NONBLOCKING, MV_BINOMIAL, MV_TWO_LEVEL},
                     {MV_LINEAR, MV_LINEAR_NONBLOCKING, MV_REMOTE_LEADER}}},
    [MV_BCAST] = {"bcast",
                  {{MV_LINEAR, MV_LINEAR_NONBLOCKING, MV_BINOMIAL, MV_BINOMIAL_NONBLOCKING, MV_KNOMIAL, MV_BINARY,
                    MV_CHAIN, MV_PIPELINE, MV_SCATTER_DOUBLING, MV_SCATTER_RING, MV_TWO_LEVEL},
                   {MV_LINEAR, MV_LINEAR_NONBLOCKING, MV_REMOTE_LEADER}}},
    [MV_GATHER] = {"gather",
                   {{MV_LINEAR, MV_LINEAR_NONBLOCKING, MV_LINEAR_SYNC, MV_BINOMIAL},
                    {MV_LINEAR, MV_LINEAR_NONBLOCKING, MV_REMOTE_LEADER}}},
    [MV_REDUCE] = {"reduce",
                   {{MV_LINEAR, MV_BINOMIAL, MV_BINARY, MV_IN_ORDER_BINARY, MV_CHAIN, MV_PIPELINE, MV_RABENSEIFNER,
                     MV_TWO_LEVEL}}},
    [MV_ALLREDUCE] = {"allreduce",
                      {{MV_LINEAR, MV_BINOMIAL, MV_REDUCE_BCAST, MV_RECURSIVE_DOUBLING, MV_RABENSEIFNER, MV_RING,
                        MV_TWO_LEVEL}}},
    [MV_ALLGATHER] = {"allgather", {{MV_LINEAR_NONBLOCKING, MV_RECURSIVE_DOUBLING, MV_BRUCK, MV_RING}}},
    [MV_ALLTOALL] = {"alltoall", {{MV_LINEAR_NONBLOCKING, MV_SCATTERED, MV_PAIRWISE, MV_SHIFT, MV_SWAP, MV_BRUCK}}},
    [MV_BARRIER] = {"barrier", {{MV_LINEAR_NONBLOCKING, MV_BINOMIAL, MV_RECURSIVE_DOUBLING, MV_BRUCK, MV_TWO_LEVEL}}},
    [MV_REDUCE_SCATTER] = {"reduce_scatter",
                           {{MV_REDUCE_SCATTERV, MV_RECURSIVE_DOUBLING, MV_RECURSIVE_HALVING, MV_BUTTERFLY, MV_RING,
                             MV_SHIFT}}},
    [MV_SCAN] = {"scan", {{MV_CHAIN, MV_RECURSIVE_DOUBLING, MV_TWO_LEVEL}}},
    [MV_SCATTERV] = {"scatterv", {{MV_LINEAR, MV_LINEAR_NONBLOCKING}, {MV_LINEAR, MV_LINEAR_NONBLOCKING}}},
    [MV_GATHERV] = {"gatherv", {{MV_LINEAR, MV_LINEAR_NONBLOCKING}, {MV_LINEAR, MV_LINEAR_NONBLOCKING}}},
    [MV_ALLGATHERV] = {"allgatherv",
                       {{MV_LINEAR_NONBLOCKING, MV_GATHER_BCAST, MV_RECURSIVE_DOUBLING, MV_BRUCK, MV_RING,
                         MV_NEIGHBOR}}},
    [MV_ALLTOALLV] = {"alltoallv", {{MV_LINEAR_NONBLOCKING, MV_SCATTERED, MV_PAIRWISE, MV_SHIFT, MV_SWAP}}},
};

const char *mv_collective_name(mv_collective collective) {
    return collectives[collective].name;
}

mv_collective mv_collective_named(const char *name) {
    mv_collective collective = 0;
    while (collective < MV_COLLECTIVES && strcmp(collectives[collective].name, name) != 0)
        collective++;
    return collective;
}

const char *mv_method_name(mv_method method) {
    return method_names[method];
}

mv_selector mv_selector_named(const char *name) {
    static const struct {
        const char *name;
        mv_selector selector;
    } selectors[] = {{"mpich", MV_AS_MPICH},   {"openmpi-4.0", MV_AS_OPEN_MPI_4_0}, {"openmpi-4.1", MV_AS_OPEN_MPI},
                     {"ompi", MV_AS_OPEN_MPI}, {"openmpi-5", MV_AS_OPEN_MPI_5},     {"default", MV_AS_SMPI}};
    for (size_t i = 0; i < sizeof selectors / sizeof *selectors; i++)
        if (strcmp(selectors[i].name, name) == 0)
            return selectors[i].selector;
    return MV_AS_PROFILE;
}

const char *const *mv_algorithm_names(mv_collective collective, bool inter) {
    static const char *lists[MV_COLLECTIVES][2][MV_METHODS];
    const char **names = lists[collective][inter];
    for (int algorithm = 0; algorithm < MV_METHODS; algorithm++)
        names[algorithm] = method_names[mv_algorithm_method(collective, inter, algorithm)];
    return names;
}

int mv_algorithm_named(mv_collective collective, bool inter, const char *name) {
    const char *const *names = mv_algorithm_names(collective, inter);
    for (int algorithm = 0; names[algorithm]; algorithm++)
        if (strcmp(names[algorithm], name) == 0)
            return algorithm;
    return -1;
}

mv_method mv_algorithm_method(mv_collective collective, bool inter, int algorithm) {
    for (const mv_method *method = collectives[collective].methods[inter]; *method != MV_NO_METHOD; method++)
        if (algorithm-- == 0)
            return *method;
    for (size_t i = 0; !inter && i < sizeof files / sizeof *files; i++)
        if (files[i].collective == collective && algorithm-- == 0)
            return files[i].method;
    return MV_NO_METHOD;
}
