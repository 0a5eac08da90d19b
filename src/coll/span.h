/* Bytes of a plan. Without a start they take time to send, and no memory. */
#ifndef MV_SPAN_H
#define MV_SPAN_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct mv_span {
    char *start;
    MPI_Count bytes;
} mv_span;

static inline mv_span mv_subspan(mv_span span, MPI_Count offset, MPI_Count bytes) {
    return (mv_span){span.start ? span.start + offset : NULL, bytes};
}

static inline bool mv_span_holds(mv_span span, const char *address) {
    return (uintptr_t)address - (uintptr_t)span.start < (uintptr_t)span.bytes;
}

#endif
