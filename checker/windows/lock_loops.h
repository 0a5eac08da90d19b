/* Makes a wait of a loop that locks, reads and unlocks.
 *
 * A *round* runs from one MPI_Win_lock to the next from the same place, with no call between them that changes anything
 * for another rank. If it has left its rank in the state in which it began, so would the next, until something that it
 * has read changes. So the rank waits for a token, which the rank gives that makes the change. Where the state keeps
 * changing, as with a count of tries, the rounds after the first few poll for that token. */
#ifndef MV_WINDOWS_LOCK_LOOPS_H
#define MV_WINDOWS_LOCK_LOOPS_H

#include "rma/access.h"

void mv_lock_loops_begin(void);
/* The running rank opens an epoch. */
void mv_lock_loop_note_epoch(const struct mv_window *window);
/* It enters a call, where it may have to wait. */
void mv_lock_loop_at_call(void);
/* It has changed that rank's window. */
void mv_lock_loops_note_write(const mv_rank *target);

#endif
