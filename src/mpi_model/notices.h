/* Lets a call wait for what another thread of its rank is doing inside MPI. A subject is any address. */
#ifndef MV_NOTICES_H
#define MV_NOTICES_H

#include "mpi_model/operation.h"

/* Instead of `wait`, whose outputs it has, and like which it may miss. Returns false if it does. */
bool mv_await_notice(const void *subject, const mv_wait *wait);
void mv_give_notice(mv_rank *rank, const void *subject);

/* Keeps the rank's other threads out of code that may block. */
static inline void mv_latch_take(bool *latch) {
    while (*latch)
        mv_await_notice(latch, &(mv_wait){0});
    *latch = true;
}

static inline void mv_latch_give(bool *latch) {
    *latch = false;
    if (mv_self->listeners.first)
        mv_give_notice(mv_self, latch);
}

#endif
