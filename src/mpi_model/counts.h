/* One view of an array of int and of the 64-bit array that takes its place in the large-count form of a call. */
#ifndef MV_COUNTS_H
#define MV_COUNTS_H

#include "mpi.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct mv_counts {
    const void *items;
    bool wide;
} mv_counts;

static inline MPI_Count mv_count_at(mv_counts counts, MPI_Count index) {
    return counts.wide ? ((const MPI_Count *)counts.items)[index] : ((const int *)counts.items)[index];
}

static inline size_t mv_counts_bytes(mv_counts counts, int length) {
    return (size_t)length * (counts.wide ? sizeof(MPI_Count) : sizeof(int));
}

#endif
