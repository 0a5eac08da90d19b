/* The hidden fields of MPI_Status: 63 bits of byte count, and the cancelled bit. */
#ifndef MV_STATUS_H
#define MV_STATUS_H

#include "mpi.h"

#include <stdbool.h>

static inline MPI_Count mv_status_bytes(const MPI_Status *status) {
    return (MPI_Count)((unsigned)status->count_hi_and_cancelled >> 1) << 32 | (unsigned)status->count_lo;
}

static inline bool mv_status_cancelled(const MPI_Status *status) {
    return status->count_hi_and_cancelled & 1;
}

static inline void mv_status_set_hidden(MPI_Status *status, MPI_Count bytes, bool cancelled) {
    status->count_lo = (int)bytes;
    status->count_hi_and_cancelled = (int)(bytes >> 32 << 1) | cancelled;
}

/* Leaves MPI_ERROR alone, as every call with a single status must. `status` may be MPI_STATUS_IGNORE. */
static inline void mv_status_set(MPI_Status *status, int source, int tag, MPI_Count bytes) {
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
    mv_status_set_hidden(status, bytes, false);
}

static inline void mv_status_set_empty(MPI_Status *status) {
    mv_status_set(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}

#endif
