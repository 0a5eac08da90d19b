/* A library that waits as late as MPI allows in the calls on a window; see rma/gates.h and rma/locks.h.
 *
 * A call that need not wait does so all the same, but its return does not follow what it has waited for. So the search
 * sees what could have come sooner, and the deadlock replay sees the wait. The call returns early only in a branch
 * that is stuck without that.
 *
 * Locks that are held longer make deadlocks, and those that are held less make outcomes. So one choice says whether all
 * are taken at once or when they are needed, and gets its second branch if an execution shows that this matters. */
#ifndef MV_LATE_WAITS_H
#define MV_LATE_WAITS_H

#include "checker/graph/records.h"

/* For mv_ordering. */
bool mv_await_loosely(mv_operation *operation, int *news);
void mv_follow_news(int news);
void mv_suppose_news(int news);
bool mv_choose_to_defer_lock(void);
void mv_note_that_lock_matters(void);

/* At a standstill with no choice left. False if it lets no rank go on. */
bool mv_leave_loose_wait(void);

#endif
