/* Which of a rank's threads runs when.
 *
 * A thread can lose its turn only at a *point*: where it enters a call, waits, synchronises or idles. A schedule has
 * all the turns by their points, so a replay also repeats what the threads do to each other's memory.
 *
 * By default the first thread is the slowest, and each lets the others catch up before it calls MPI. The opposite is
 * that the further threads are *late*: they run only at a standstill, the latest first. That is a branch of the search
 * where threads that call MPI may be in an order that has left no trace, and otherwise it is tried in a replay. */
#ifndef MV_THREADS_TURNS_H
#define MV_THREADS_TURNS_H

#include "checker/threads/interleaver.h"

/* For a rank that starts its second thread. */
mv_thread_team *mv_thread_team_new(void);
/* Before and after the thread runs. */
void mv_begin_turn(mv_thread *thread);
void mv_end_turn(mv_thread *thread);

/* These are for the running thread. The first is for its start. */
void mv_await_turn(void);
void mv_pass_point(void);
/* Whether a schedule says when it runs. */
bool mv_follows_turns(void);
/* Lets the others of its rank run, as far as they can now. */
void mv_let_team_run(void);
/* It has been woken, or has just begun. */
void mv_hold_if_late(void);
void mv_pause_thread(mv_pause_kind kind);
/* For any thread. */
void mv_unpause_thread(mv_thread *thread);

/* These two are for a standstill, and return whether a thread can now run. */
bool mv_release_late_thread(void);
bool mv_give_up_turns(void);
/* After an execution that has run out. */
void mv_suspect_late_threads(void);

#endif
