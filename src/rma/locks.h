/* A member's lock on one part of a window, from MPI_Win_lock to MPI_Win_unlock.
 *
 * A library need not take the lock of another rank until it completes an operation there, unless the memory is shared.
 * That only shows if the lock is contended, and the epoch is stretched: the rank does something else before it needs
 * the lock, or never needs it. */
#ifndef MV_RMA_LOCKS_H
#define MV_RMA_LOCKS_H

#include "rma/window.h"

/* The record of one such epoch, under a protocol that orders accesses. It lasts as long as the execution. */
typedef struct mv_lock_claim {
    const mv_rank *rank;
    const mv_origin *origin;
    bool excludes, checks;
    bool may_defer, is_deferred, is_skipped;
    bool has_operation, is_needed, is_over;
    bool is_contended, is_stretched;
    int quiet, needed, ended; /* moments; the first is when the rank was last busy with this epoch */
    uint64_t end_tick;        /* see mv_access_ticks */
} mv_lock_claim;

/* For the running rank's call. Without `checks` it has asserted MPI_MODE_NOCHECK. */
void mv_lock_open(mv_window *window, mv_target *target, int lock_type, bool checks);
/* The rank issues an operation to the target; and it goes on with its own code after that, or after opening. */
void mv_lock_note_operation(mv_target *target);
void mv_lock_note_return(const mv_target *target);
/* It is about to complete an operation there. */
void mv_lock_need(const mv_window *window, mv_target *target);
void mv_lock_close(const mv_window *window, mv_target *target);

/* Another rank's latest claim of that kind on the part that the running rank's present does not follow, or NULL. Unless
 * `excludes`, only exclusive ones count. */
const mv_lock_claim *mv_lock_rival(const mv_part_of_window *part, bool excludes, mv_claim_kind kind);

static inline bool mv_lock_is_deferred(const mv_target *target) {
    return target->claim && target->claim->is_deferred;
}

#endif
