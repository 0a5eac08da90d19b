/* Lets a poll miss although it could succeed, as a deviation from the default schedule.
 *
 * The first branch has one miss. If the rank comes back to the poll in the same state, that was nothing new. If it
 * comes back in another state and has made no other poll, it is retrying, and the next branch has more misses. */
#ifndef MV_SPIN_RETRIES_H
#define MV_SPIN_RETRIES_H

#include "checker/graph/records.h"

/* Tells polls apart, or the states of the running rank in one. */
typedef uint64_t mv_poll_hash(const mv_wait *wait);

void mv_retries_begin(void);
/* Whether success after so many misses is tried. */
bool mv_is_tried_after(long misses);
/* For a call that can end well now. */
bool mv_choose_to_retry(const mv_call_record *call);
/* The running rank is in a poll. True if the execution is nothing new. */
bool mv_retry_was_in_vain(const mv_wait *wait, mv_poll_hash *key_of, mv_poll_hash *state_of);
/* After that, for the same poll. */
bool mv_retry_must_miss(void);
void mv_retry_missed(const mv_wait *wait, mv_poll_hash *key_of, mv_poll_hash *state_of);

#endif
