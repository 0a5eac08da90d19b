/* The choices of Open MPI 4.1.4: the fixed rules of its `tuned` component, `inter` for intercommunicators, and
 * `libnbc` for nonblocking calls; `basic` has what `tuned` lacks. The fixed rules ask for no segments, so what they
 * call a pipeline is a chain. */
#include "coll/choice.h"

enum { ANY = 0, KIB = 1024, MIB = 1024 * KIB, MOST_RANGES = 10 };

/* The first row and the first range whose limit is not reached count. */
typedef struct row {
    int ranks_below;
    struct {
        int bytes_below;
        mv_method method;
    } ranges[MOST_RANGES];
} row;

static const row scatter[] = {
    {4, {{2, MV_LINEAR_NONBLOCKING}, {128 * KIB, MV_LINEAR}, {256 * KIB, MV_LINEAR_NONBLOCKING}, {ANY, MV_LINEAR}}},
    {8,
     {{2 * KIB, MV_BINOMIAL},
      {4 * KIB, MV_LINEAR},
      {8 * KIB, MV_BINOMIAL},
      {32 * KIB, MV_LINEAR},
      {1 * MIB, MV_LINEAR_NONBLOCKING},
      {ANY, MV_LINEAR}}},
    {16, {{16 * KIB, MV_BINOMIAL}, {1 * MIB, MV_LINEAR_NONBLOCKING}, {ANY, MV_LINEAR}}},
    {32, {{16 * KIB, MV_BINOMIAL}, {32 * KIB, MV_LINEAR}, {ANY, MV_LINEAR_NONBLOCKING}}},
    {64, {{512, MV_BINOMIAL}, {8 * KIB, MV_LINEAR_NONBLOCKING}, {16 * KIB, MV_BINOMIAL}, {ANY, MV_LINEAR_NONBLOCKING}}},
    {ANY, {{512, MV_BINOMIAL}, {ANY, MV_LINEAR_NONBLOCKING}}},
};

static const row bcast[] = {
    {4,
     {{32, MV_CHAIN},
      {256, MV_BINARY},
      {512, MV_CHAIN},
      {1 * KIB, MV_KNOMIAL},
      {32 * KIB, MV_LINEAR_NONBLOCKING},
      {128 * KIB, MV_BINARY},
      {256 * KIB, MV_CHAIN},
      {512 * KIB, MV_LINEAR_NONBLOCKING},
      {1 * MIB, MV_BINOMIAL_NONBLOCKING},
      {ANY, MV_BINARY}}},
    {8,
     {{64, MV_BINARY},
      {128, MV_BINOMIAL_NONBLOCKING},
      {2 * KIB, MV_BINARY},
      {8 * KIB, MV_BINOMIAL_NONBLOCKING},
      {1 * MIB, MV_LINEAR_NONBLOCKING},
      {ANY, MV_CHAIN}}},
    {16,
     {{8, MV_KNOMIAL},
      {64, MV_BINARY},
      {4 * KIB, MV_KNOMIAL},
      {16 * KIB, MV_BINARY},
      {32 * KIB, MV_BINOMIAL_NONBLOCKING},
      {ANY, MV_LINEAR_NONBLOCKING}}},
    {32, {{4 * KIB, MV_KNOMIAL}, {1 * MIB, MV_BINOMIAL_NONBLOCKING}, {ANY, MV_SCATTER_DOUBLING}}},
    {64, {{2 * KIB, MV_BINOMIAL_NONBLOCKING}, {ANY, MV_KNOMIAL}}},
    {128, {{ANY, MV_KNOMIAL}}},
    {256,
     {{2, MV_BINOMIAL_NONBLOCKING},
      {16 * KIB, MV_BINARY},
      {32 * KIB, MV_LINEAR_NONBLOCKING},
      {64 * KIB, MV_BINARY},
      {ANY, MV_KNOMIAL}}},
    {1024, {{16 * KIB, MV_KNOMIAL}, {32 * KIB, MV_BINARY}, {ANY, MV_KNOMIAL}}},
    {2048, {{512 * KIB, MV_KNOMIAL}, {ANY, MV_SCATTER_DOUBLING}}},
    {4096, {{256 * KIB, MV_KNOMIAL}, {ANY, MV_SCATTER_DOUBLING}}},
    {ANY, {{8 * KIB, MV_KNOMIAL}, {16 * KIB, MV_BINARY}, {256 * KIB, MV_KNOMIAL}, {ANY, MV_SCATTER_DOUBLING}}},
};

static const row gather[] = {
    {4,
     {{2, MV_LINEAR_SYNC},
      {4, MV_LINEAR},
      {32 * KIB, MV_BINOMIAL},
      {64 * KIB, MV_LINEAR},
      {128 * KIB, MV_BINOMIAL},
      {ANY, MV_LINEAR_SYNC}}},
    {8,
     {{1 * KIB, MV_BINOMIAL},
      {8 * KIB, MV_LINEAR},
      {32 * KIB, MV_BINOMIAL},
      {256 * KIB, MV_LINEAR},
      {ANY, MV_LINEAR_SYNC}}},
    {256, {{ANY, MV_BINOMIAL}}},
    {512, {{2 * KIB, MV_BINOMIAL}, {8 * KIB, MV_LINEAR}, {ANY, MV_BINOMIAL}}},
    {ANY, {{ANY, MV_BINOMIAL}}},
};

static const row reduce[] = {
    {4, {{8, MV_RABENSEIFNER}, {16, MV_BINARY}, {32, MV_CHAIN}, {256 * KIB, MV_LINEAR}, {ANY, MV_CHAIN}}},
    {8,
     {{4 * KIB, MV_BINARY},
      {64 * KIB, MV_CHAIN},
      {256 * KIB, MV_BINOMIAL},
      {512 * KIB, MV_LINEAR},
      {1 * MIB, MV_BINOMIAL},
      {ANY, MV_LINEAR}}},
    {16, {{8 * KIB, MV_BINARY}, {ANY, MV_BINOMIAL}}},
    {32, {{4 * KIB, MV_BINARY}, {ANY, MV_BINOMIAL}}},
    {256, {{ANY, MV_BINOMIAL}}},
    {512, {{8 * KIB, MV_BINOMIAL}, {16 * KIB, MV_IN_ORDER_BINARY}, {ANY, MV_BINOMIAL}}},
    {2048, {{ANY, MV_BINOMIAL}}},
    {4096,
     {{512, MV_BINOMIAL},
      {1 * KIB, MV_IN_ORDER_BINARY},
      {8 * KIB, MV_BINOMIAL},
      {16 * KIB, MV_IN_ORDER_BINARY},
      {ANY, MV_BINOMIAL}}},
    {ANY,
     {{16, MV_BINOMIAL},
      {32, MV_IN_ORDER_BINARY},
      {1 * KIB, MV_BINOMIAL},
      {2 * KIB, MV_IN_ORDER_BINARY},
      {8 * KIB, MV_BINOMIAL},
      {16 * KIB, MV_IN_ORDER_BINARY},
      {ANY, MV_BINOMIAL}}},
};

static const row reduce_in_order[] = {
    {4, {{8, MV_IN_ORDER_BINARY}, {ANY, MV_LINEAR}}},
    {8, {{ANY, MV_LINEAR}}},
    {16,
     {{1 * KIB, MV_IN_ORDER_BINARY},
      {8 * KIB, MV_LINEAR},
      {16 * KIB, MV_IN_ORDER_BINARY},
      {256 * KIB, MV_LINEAR},
      {ANY, MV_IN_ORDER_BINARY}}},
    {128, {{ANY, MV_IN_ORDER_BINARY}}},
    {256, {{512, MV_IN_ORDER_BINARY}, {1 * KIB, MV_LINEAR}, {ANY, MV_IN_ORDER_BINARY}}},
    {ANY, {{ANY, MV_IN_ORDER_BINARY}}},
};

static const row allreduce[] = {
    {4,
     {{8, MV_RING},
      {4 * KIB, MV_RECURSIVE_DOUBLING},
      {8 * KIB, MV_RING},
      {16 * KIB, MV_RECURSIVE_DOUBLING},
      {256 * KIB, MV_RING},
      {ANY, MV_RABENSEIFNER}}},
    {8, {{16, MV_RING}, {8 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_RABENSEIFNER}}},
    {16, {{8 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_RABENSEIFNER}}},
    {32, {{64, MV_RING}, {4 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_RABENSEIFNER}}},
    {64, {{128, MV_RING}, {ANY, MV_RABENSEIFNER}}},
    {128, {{256 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_RABENSEIFNER}}},
    {256, {{128 * KIB, MV_REDUCE_BCAST}, {256 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_RABENSEIFNER}}},
    {512, {{4 * KIB, MV_REDUCE_BCAST}, {ANY, MV_RABENSEIFNER}}},
    {2048, {{2 * KIB, MV_REDUCE_BCAST}, {16 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_RABENSEIFNER}}},
    {4096, {{2 * KIB, MV_REDUCE_BCAST}, {4 * KIB, MV_RING}, {16 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_RABENSEIFNER}}},
    {ANY, {{2 * KIB, MV_REDUCE_BCAST}, {16 * KIB, MV_RING}, {32 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_RABENSEIFNER}}},
};

static const row allreduce_in_order[] = {
    {4, {{128 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_LINEAR}}},
    {8, {{ANY, MV_RECURSIVE_DOUBLING}}},
    {16, {{1 * MIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_REDUCE_BCAST}}},
    {128, {{ANY, MV_RECURSIVE_DOUBLING}}},
    {256, {{128 * KIB, MV_REDUCE_BCAST}, {512 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_REDUCE_BCAST}}},
    {512, {{4 * KIB, MV_REDUCE_BCAST}, {512 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_REDUCE_BCAST}}},
    {ANY, {{2 * KIB, MV_REDUCE_BCAST}, {ANY, MV_RECURSIVE_DOUBLING}}},
};

static const row allgather[] = {
    {32, {{ANY, MV_RECURSIVE_DOUBLING}}},
    {64, {{1 * KIB, MV_RECURSIVE_DOUBLING}, {64 * KIB, MV_NEIGHBOR}, {ANY, MV_RING}}},
    {128, {{512, MV_RECURSIVE_DOUBLING}, {64 * KIB, MV_NEIGHBOR}, {ANY, MV_RING}}},
    {256,
     {{512, MV_RECURSIVE_DOUBLING},
      {128 * KIB, MV_NEIGHBOR},
      {512 * KIB, MV_RING},
      {1 * MIB, MV_NEIGHBOR},
      {ANY, MV_RING}}},
    {512,
     {{32, MV_RECURSIVE_DOUBLING},
      {128, MV_BRUCK},
      {1 * KIB, MV_RECURSIVE_DOUBLING},
      {128 * KIB, MV_NEIGHBOR},
      {512 * KIB, MV_RING},
      {1 * MIB, MV_NEIGHBOR},
      {ANY, MV_RING}}},
    {1024, {{64, MV_RECURSIVE_DOUBLING}, {256, MV_BRUCK}, {2 * KIB, MV_RECURSIVE_DOUBLING}, {ANY, MV_NEIGHBOR}}},
    {2048,
     {{4, MV_RECURSIVE_DOUBLING},
      {8, MV_BRUCK},
      {16, MV_RECURSIVE_DOUBLING},
      {32, MV_BRUCK},
      {256, MV_RECURSIVE_DOUBLING},
      {512, MV_BRUCK},
      {4 * KIB, MV_RECURSIVE_DOUBLING},
      {ANY, MV_NEIGHBOR}}},
    {4096,
     {{32, MV_BRUCK},
      {128, MV_RECURSIVE_DOUBLING},
      {512, MV_BRUCK},
      {4 * KIB, MV_RECURSIVE_DOUBLING},
      {ANY, MV_NEIGHBOR}}},
    {ANY,
     {{2, MV_RECURSIVE_DOUBLING},
      {8, MV_BRUCK},
      {16, MV_RECURSIVE_DOUBLING},
      {512, MV_BRUCK},
      {4 * KIB, MV_RECURSIVE_DOUBLING},
      {ANY, MV_NEIGHBOR}}},
};

static const row alltoall[] = {
    {3, {{32 * KIB, MV_SHIFT}, {256 * KIB, MV_LINEAR_NONBLOCKING}, {ANY, MV_SHIFT}}},
    {8, {{512 * KIB, MV_LINEAR_NONBLOCKING}, {1 * MIB, MV_SHIFT}, {ANY, MV_LINEAR_NONBLOCKING}}},
    {16, {{ANY, MV_LINEAR_NONBLOCKING}}},
    {32, {{4, MV_LINEAR_NONBLOCKING}, {512, MV_BRUCK}, {ANY, MV_LINEAR_NONBLOCKING}}},
    {64, {{512, MV_BRUCK}, {ANY, MV_LINEAR_NONBLOCKING}}},
    {256, {{1 * KIB, MV_BRUCK}, {256 * KIB, MV_LINEAR_NONBLOCKING}, {ANY, MV_SHIFT}}},
    {512, {{1 * KIB, MV_BRUCK}, {32 * KIB, MV_LINEAR_NONBLOCKING}, {ANY, MV_SHIFT}}},
    {1024, {{512, MV_BRUCK}, {256 * KIB, MV_LINEAR_NONBLOCKING}, {ANY, MV_SHIFT}}},
    {2048, {{512, MV_BRUCK}, {ANY, MV_LINEAR_NONBLOCKING}}},
    {4096, {{1 * KIB, MV_BRUCK}, {ANY, MV_LINEAR_NONBLOCKING}}},
    {ANY, {{2 * KIB, MV_BRUCK}, {ANY, MV_LINEAR_NONBLOCKING}}},
};

static const row barrier[] = {
    {4, {{ANY, MV_RECURSIVE_DOUBLING}}},  {8, {{ANY, MV_LINEAR_NONBLOCKING}}},
    {64, {{ANY, MV_RECURSIVE_DOUBLING}}}, {256, {{ANY, MV_BRUCK}}},
    {512, {{ANY, MV_BINOMIAL}}},          {1024, {{ANY, MV_BRUCK}}},
    {4096, {{ANY, MV_BINOMIAL}}},         {ANY, {{ANY, MV_BRUCK}}},
};

static const row allgatherv[] = {
    {3, {{ANY, MV_RING}}},
    {8,
     {{256, MV_GATHER_BCAST},
      {4 * KIB, MV_NEIGHBOR},
      {8 * KIB, MV_RING},
      {16 * KIB, MV_NEIGHBOR},
      {256 * KIB, MV_BRUCK},
      {ANY, MV_NEIGHBOR}}},
    {16, {{1 * KIB, MV_GATHER_BCAST}, {ANY, MV_BRUCK}}},
    {32, {{128, MV_GATHER_BCAST}, {256 * KIB, MV_BRUCK}, {ANY, MV_RING}}},
    {64, {{256, MV_GATHER_BCAST}, {8 * KIB, MV_BRUCK}, {ANY, MV_RING}}},
    {128, {{256, MV_GATHER_BCAST}, {4 * KIB, MV_BRUCK}, {ANY, MV_RING}}},
    {256, {{1 * KIB, MV_BRUCK}, {64 * KIB, MV_NEIGHBOR}, {ANY, MV_RING}}},
    {512, {{1 * KIB, MV_BRUCK}, {ANY, MV_RING}}},
    {1024, {{512, MV_BRUCK}, {1 * KIB, MV_GATHER_BCAST}, {4 * KIB, MV_BRUCK}, {1 * MIB, MV_NEIGHBOR}, {ANY, MV_RING}}},
    {ANY, {{4 * KIB, MV_BRUCK}, {ANY, MV_NEIGHBOR}}},
};

static const row alltoallv[] = {
    {4, {{ANY, MV_SHIFT}}},    {64, {{ANY, MV_LINEAR_NONBLOCKING}}},
    {128, {{ANY, MV_SHIFT}}},  {256, {{ANY, MV_LINEAR_NONBLOCKING}}},
    {1024, {{ANY, MV_SHIFT}}}, {ANY, {{ANY, MV_LINEAR_NONBLOCKING}}},
};

/* By the bytes of the whole vector. */
static const row reduce_scatter[] = {
    {4, {{64 * KIB, MV_RING}, {128 * KIB, MV_BUTTERFLY}, {ANY, MV_RING}}},
    {8, {{8, MV_REDUCE_SCATTERV}, {256 * KIB, MV_RECURSIVE_HALVING}, {ANY, MV_RING}}},
    {32, {{256 * KIB, MV_RECURSIVE_HALVING}, {ANY, MV_RING}}},
    {64, {{64, MV_REDUCE_SCATTERV}, {2 * KIB, MV_RECURSIVE_HALVING}, {512 * KIB, MV_BUTTERFLY}, {ANY, MV_RING}}},
    {128,
     {{256, MV_REDUCE_SCATTERV},
      {512, MV_RECURSIVE_HALVING},
      {2 * KIB, MV_BUTTERFLY},
      {4 * KIB, MV_RECURSIVE_HALVING},
      {ANY, MV_BUTTERFLY}}},
    {256, {{256, MV_REDUCE_SCATTERV}, {512, MV_RECURSIVE_HALVING}, {ANY, MV_BUTTERFLY}}},
    {512, {{256, MV_REDUCE_SCATTERV}, {1 * KIB, MV_RECURSIVE_HALVING}, {ANY, MV_BUTTERFLY}}},
    {1024,
     {{512, MV_REDUCE_SCATTERV},
      {2 * KIB, MV_RECURSIVE_HALVING},
      {8 * KIB, MV_BUTTERFLY},
      {16 * KIB, MV_RECURSIVE_HALVING},
      {ANY, MV_BUTTERFLY}}},
    {2048,
     {{512, MV_REDUCE_SCATTERV},
      {4 * KIB, MV_RECURSIVE_HALVING},
      {16 * KIB, MV_BUTTERFLY},
      {32 * KIB, MV_RECURSIVE_HALVING},
      {ANY, MV_BUTTERFLY}}},
    {4096, {{512, MV_REDUCE_SCATTERV}, {4 * KIB, MV_RECURSIVE_HALVING}, {ANY, MV_BUTTERFLY}}},
    {ANY, {{1 * KIB, MV_REDUCE_SCATTERV}, {8 * KIB, MV_RECURSIVE_HALVING}, {ANY, MV_BUTTERFLY}}},
};

/* By the bytes of one block. */
static const row reduce_scatter_block[] = {
    {4,
     {{4, MV_RECURSIVE_DOUBLING},
      {8, MV_BUTTERFLY},
      {16, MV_RECURSIVE_HALVING},
      {128, MV_BUTTERFLY},
      {256, MV_RECURSIVE_HALVING},
      {4 * KIB, MV_BUTTERFLY},
      {8 * KIB, MV_RECURSIVE_HALVING},
      {128 * KIB, MV_BUTTERFLY},
      {ANY, MV_REDUCE_SCATTERV}}},
    {8,
     {{8, MV_RECURSIVE_HALVING},
      {32, MV_RECURSIVE_DOUBLING},
      {256, MV_BUTTERFLY},
      {8 * KIB, MV_RECURSIVE_HALVING},
      {16 * KIB, MV_BUTTERFLY},
      {1 * MIB, MV_RECURSIVE_HALVING},
      {ANY, MV_REDUCE_SCATTERV}}},
    {16,
     {{4, MV_REDUCE_SCATTERV},
      {32, MV_RECURSIVE_HALVING},
      {128, MV_BUTTERFLY},
      {512 * KIB, MV_RECURSIVE_HALVING},
      {4 * MIB, MV_REDUCE_SCATTERV},
      {ANY, MV_BUTTERFLY}}},
    {32,
     {{32, MV_REDUCE_SCATTERV},
      {512 * KIB, MV_RECURSIVE_HALVING},
      {2 * MIB, MV_REDUCE_SCATTERV},
      {4 * MIB, MV_RECURSIVE_HALVING},
      {ANY, MV_BUTTERFLY}}},
    {ANY,
     {{4, MV_RECURSIVE_HALVING},
      {16, MV_REDUCE_SCATTERV},
      {64 * KIB, MV_BUTTERFLY},
      {256 * KIB, MV_REDUCE_SCATTERV},
      {ANY, MV_BUTTERFLY}}},
};

static const row *rules_for(const mv_question *asked) {
    static const row *const rules[MV_COLLECTIVES] = {
        [MV_SCATTER] = scatter,       [MV_BCAST] = bcast,         [MV_GATHER] = gather,     [MV_REDUCE] = reduce,
        [MV_ALLREDUCE] = allreduce,   [MV_ALLGATHER] = allgather, [MV_ALLTOALL] = alltoall, [MV_BARRIER] = barrier,
        [MV_ALLGATHERV] = allgatherv, [MV_ALLTOALLV] = alltoallv};
    if (asked->collective == MV_REDUCE && !asked->traits.commutes)
        return reduce_in_order;
    if (asked->collective == MV_ALLREDUCE && !asked->traits.commutes)
        return allreduce_in_order;
    return rules[asked->collective];
}

static mv_method look_up(const row *rules, int ranks, MPI_Count bytes) {
    while (rules->ranks_below != ANY && ranks >= rules->ranks_below)
        rules++;
    int range = 0;
    while (rules->ranges[range].bytes_below != ANY && bytes >= rules->ranges[range].bytes_below)
        range++;
    return rules->ranges[range].method;
}

static mv_method for_blocking(const mv_question *asked) {
    int size = asked->team->size;
    switch (asked->collective) {
    case MV_SCATTERV:
    case MV_GATHERV:
        return MV_LINEAR;
    case MV_SCAN:
        return MV_CHAIN;
    case MV_REDUCE_SCATTER:
        if (!asked->traits.commutes)
            return MV_REDUCE_SCATTERV;
        return asked->traits.varies ? look_up(reduce_scatter, size, asked->bytes)
                                    : look_up(reduce_scatter_block, size, asked->bytes / size);
    default:
        return asked->traits.has_types ? MV_LINEAR_NONBLOCKING : look_up(rules_for(asked), size, asked->bytes);
    }
}

static mv_method for_nonblocking(const mv_question *asked) {
    int size = asked->team->size;
    bool long_and_commutes = asked->bytes >= 65536 && asked->traits.commutes;
    switch (asked->collective) {
    case MV_BARRIER:
        return MV_BRUCK;
    case MV_REDUCE_SCATTER:
        return MV_REDUCE_SCATTERV;
    case MV_SCAN:
        return MV_CHAIN;
    case MV_BCAST:
        return size <= 4 ? MV_LINEAR_NONBLOCKING : MV_BINOMIAL_NONBLOCKING;
    case MV_REDUCE:
        if (size > 2 && asked->traits.commutes && mv_method_applies(asked, MV_RABENSEIFNER))
            return MV_RABENSEIFNER;
        return size <= 4 && long_and_commutes ? MV_PIPELINE : MV_BINOMIAL;
    case MV_ALLREDUCE:
        if (size < 4 || !long_and_commutes || asked->traits.in_place)
            return MV_BINOMIAL;
        return mv_method_applies(asked, MV_RABENSEIFNER) ? MV_RABENSEIFNER : MV_RING;
    default:
        return MV_LINEAR_NONBLOCKING;
    }
}

/* What a method turns to when it has too few elements, or the wrong number of ranks. */
static mv_method instead_of(mv_method method) {
    switch (method) {
    case MV_RECURSIVE_DOUBLING:
        return MV_BRUCK;
    case MV_NEIGHBOR:
        return MV_RING;
    case MV_RING:
        return MV_RECURSIVE_DOUBLING;
    default:
        return MV_LINEAR;
    }
}

mv_method mv_select_as_open_mpi(const mv_question *asked) {
    if (asked->inter)
        return asked->traits.nonblocking || asked->traits.varies ? MV_LINEAR_NONBLOCKING : MV_REMOTE_LEADER;
    if ((asked->collective == MV_ALLTOALL || asked->collective == MV_ALLTOALLV) && asked->traits.in_place)
        return MV_SHIFT;
    mv_method method = asked->traits.nonblocking ? for_nonblocking(asked) : for_blocking(asked);
    return mv_method_applies(asked, method) ? method : instead_of(method);
}

/* Version 5 has the same rules, but asks `han` first. */
mv_method mv_select_as_open_mpi_5(const mv_question *asked) {
    static const mv_method han[MV_COLLECTIVES] = {
        [MV_SCATTER] = MV_SCATTER_HAN, [MV_BCAST] = MV_BCAST_HAN,         [MV_GATHER] = MV_GATHER_HAN,
        [MV_REDUCE] = MV_REDUCE_HAN,   [MV_ALLREDUCE] = MV_ALLREDUCE_HAN, [MV_ALLGATHER] = MV_ALLGATHER_HAN,
        [MV_BARRIER] = MV_BARRIER_HAN};
    mv_method method = asked->inter || asked->traits.nonblocking ? MV_NO_METHOD : han[asked->collective];
    return method != MV_NO_METHOD && mv_method_applies(asked, method) ? method : mv_select_as_open_mpi(asked);
}
