/* Atomic operations that have been issued, and have not taken effect.
 *
 * One does so when MPI needs it done, or at an earlier chance if the driver says so. It has a chance wherever its rank
 * may learn something of the others: before a wait, and before another atomic operation takes effect. */
#ifndef MV_POSTPONED_H
#define MV_POSTPONED_H

#include "rma/atomics.h"

/* Whether the running rank's new operation is to wait. If not, all that must come before it has now taken effect. */
bool mv_postpones(mv_atomic_turn *turn);
/* For one that is to wait. The turn must last until `take_effect` is called. */
void mv_postponed_add(mv_atomic_turn *turn, const mv_access *access, void (*take_effect)(mv_atomic_turn *));
/* The running rank is about to wait. */
void mv_postponed_give_chance(void);
/* It completes its operations for that target, here or also there. */
void mv_postponed_complete(const mv_target *target, bool only_locally);
/* It completes the one with that access, which may be NULL or have taken effect. */
void mv_postponed_complete_one(const mv_access *access);

#endif
