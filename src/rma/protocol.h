/* How locks and operations reach the target of a window. A driver names one of the two protocols. */
#ifndef MV_PROTOCOL_H
#define MV_PROTOCOL_H

#include "rma/window.h"

typedef struct mv_rma_protocol {
    /* For the running rank. One member can hold a lock alone, or several together. *lock is the protocol's own, and
     * NULL until it is first used. */
    void (*lock)(void **lock, const mv_window *window, int target, bool excludes);
    void (*unlock)(void *lock, const mv_window *window, int target, bool excludes);
    /* Holds the operation for as long as it takes to send so many bytes to the target, and to get so many back. */
    void (*carry)(mv_operation *operation, const mv_window *window, int target, MPI_Count out, MPI_Count back);
    /* Lets the other ranks change memory that the running one may be waiting for. */
    void (*watch_memory)(void);
    /* So many flushes in a row with nothing to complete are a way of waiting, like MPI_Win_sync. */
    int flushes_to_wait;
    /* MPI_Win_lock_all takes another rank's lock only when an operation needs it, as the standard allows. */
    bool locks_lazily;
    /* Each operation has an mv_access, and atomic ones take turns; see atomics.h. */
    bool orders_accesses;
} mv_rma_protocol;

/* Messages that take time. A lock is a queue at the target. */
extern const mv_rma_protocol mv_rma_by_messages;
/* Nothing takes time, and the driver picks every order. It needs an mv_ordering. */
extern const mv_rma_protocol mv_rma_by_tokens;

/* The operation with which the running rank waits for a lock. */
static inline mv_operation mv_lock_request(void) {
    return (mv_operation){.kind = MV_LOCAL,
                          .rank = mv_self,
                          .origin = &mv_self->call->origin,
                          .holds = 1,
                          .blocking = true,
                          .purpose = "for a lock that another rank holds"};
}

#endif
