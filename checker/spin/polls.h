/* Keeps polling loops finite, and keeps each rank's logical clock.
 *
 * In the exhaustive search a poll misses first. If the rank comes back to it in the same state, the polls in between
 * are one blocking wait. Where the state keeps changing, the first two polls of a run may also succeed, and in one loop
 * of an execution some later ones; the rest miss, while the clock takes growing steps so that timeouts fire, until
 * after a thousand the poll waits for the other ranks. When none of them can go on it misses as often again, and so on,
 * until the loop ends or is shown to be endless.
 *
 * Under the other strategies polls miss in rounds; see rounds.h. Their loops become waits, or end, in the same ways. */
#ifndef MV_POLLS_H
#define MV_POLLS_H

#include "checker/graph/records.h"

void mv_polls_begin(void);
/* No library loses sight of a message that it has shown. True, with wait->found set, if that settles this poll. */
bool mv_poll_finds_again(mv_wait *wait);
/* The running rank's last miss was a deviation, and has only brought it back to this poll in the same state. */
bool mv_poll_is_nothing_new(const mv_wait *wait);
/* For a poll of the running rank: NULL if it misses, or else the call in which it is to wait. */
mv_call_record *mv_poll_begin(const mv_wait *wait, int number);
/* These two must follow every poll. */
void mv_poll_missed(const mv_wait *wait);
void mv_poll_succeeded(const mv_wait *wait);
/* The running rank enters a call. */
void mv_poll_at_call(void);
/* Ends a cycle, or a poll that is capped, with a miss, because the memory of its loop has changed. */
void mv_poll_break_loop(const mv_thread *thread);
/* These two are for a standstill, and return whether a rank can now run. The first ends the cycles that a store to
 * shared memory may have broken. The second lets a poll that has been capped miss some more, if one is left with any
 * hope. */
bool mv_poll_notice_stores(void);
bool mv_poll_release_capped(void);
/* At the end. False unless some rank is left in a loop that may yet end. */
bool mv_poll_report_long_loop(void);

/* The running rank reads another clock than the logical one. */
void mv_poll_note_clock_read(void);
double mv_logical_clock(void);
void mv_logical_sleep(double seconds);

#endif
