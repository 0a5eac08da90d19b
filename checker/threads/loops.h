/* Keeps the loops finite in which a thread waits for another: on a flag, with sleeps, with locks, or with timeouts.
 *
 * A thread that comes back to the same state is blocked until its rank's memory changes, and so is one in a cycle of
 * polls. One whose state keeps changing pauses until a standstill, ever more seldom. A wait times out only then. */
#ifndef MV_CHECKER_THREADS_LOOPS_H
#define MV_CHECKER_THREADS_LOOPS_H

#include "checker/threads/interleaver.h"

/* In seconds. One that is longer is a watchdog. */
#define MV_LONGEST_SHORT_TIMEOUT 2.0

void mv_thread_loops_begin(void);
/* For mv_thread_client. */
void mv_thread_idles(mv_idleness idleness);
/* The running thread does something other than that. With `may_have_stored`, others that loop get another look. */
void mv_thread_leaves_loop(bool may_have_stored);
/* It has waited for the other on a futex that may be a lock. */
void mv_note_unseen_order(mv_thread *other);

/* These two are for a standstill, and return whether a thread can now run. The second is the last resort, and is told
 * whether loops of another kind have gone on. */
bool mv_notice_changes_by_threads(void);
bool mv_resume_thread_loops(bool others_go_on);
/* At the end. False unless some thread is left in a loop that may yet end. */
bool mv_report_long_loop_of_thread(void);

#endif
