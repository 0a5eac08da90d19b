/* Holds one thing back while all else goes on, as a deviation from the default schedule: a message from the wildcard
 * receives and the probes that could find it, or the completion of a request.
 *
 * A hold ends when nothing else can move. Ranks that poll can always move, so it also ends after so many rounds of
 * misses; see spin/rounds.h. The same goes for a choice that has been put to sleep. */
#ifndef MV_EXPLORE_HOLDS_H
#define MV_EXPLORE_HOLDS_H

#include "checker/explore/alternatives.h"

void mv_holds_begin(void);
/* One more deviation: no send is buffered, and no collective lets a rank leave early. The deadlock replay covers that
 * for calls that wait, but it cannot know whether a poll that has succeeded was in a loop. */
bool mv_holds_forbid_buffering(void);

/* The operation has just been started. */
void mv_choose_holds(mv_op_record *op);
/* Either may be NULL. */
void mv_holds_note_sleeper(mv_op_record *receive, mv_call_record *call);
/* These two make branches of the holds that would have mattered. */
void mv_holds_note_match(mv_op_record *receive);
void mv_holds_note_answer(const mv_wait_record *answer, bool is_poll);

bool mv_is_held_back(const mv_op_record *send);
void mv_drop_held_back(mv_offers *offers);

/* The running rank enters a call. */
void mv_holds_at_call(void);
/* Before a round. True if something else has happened in its place. A hold that is due to end goes on if `try_longer`
 * has let the rank that it keeps waiting move. */
bool mv_holds_take_round(bool (*try_longer)(int rank));
/* At a standstill. False if there is none that keeps anything from happening. */
bool mv_end_one_hold(void);

#endif
