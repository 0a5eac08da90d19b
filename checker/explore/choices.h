/* The choices of one execution: where they arise, what they may pick, and a log of what they did pick.
 *
 * Whatever is deterministic runs to a standstill first. Only a poll, whose miss is always possible, and a cancel or a
 * match that races with one are decided on the spot. */
#ifndef MV_CHOICES_H
#define MV_CHOICES_H

#include "checker/graph/matches.h"

/* A choice that stands on the path, and may get a backtrack point. One of the subjects is set. */
typedef struct mv_open_choice {
    int node;
    mv_op_record *receive;
    mv_call_record *call;
    mv_op_record *abandoned;
    bool had_all_offers; /* no receive stood before this one, and no message was held back */
} mv_open_choice;

typedef struct mv_choices_made {
    MV_ARRAY(mv_open_choice) on_path;
    mv_list runnable;
    int races; /* with several alternatives */
} mv_choices_made;

extern mv_choices_made mv_choices;

void mv_choices_begin(void);
/* Of a rank with threads, the first takes those that are in none of their own waits. */
void mv_make_runnable(int rank);
void mv_make_thread_runnable(mv_thread *thread);

bool mv_choose_to_miss(mv_call_record *call, bool is_late);
bool mv_choose_to_cancel_now(mv_call_record *call);
bool mv_choose_to_match_now(mv_op_record *receive, mv_op_record *send);
/* For MV_USE_OTHER_PENDING_CLASS. */
bool mv_choose_other(void);
/* Ends a rank's call if there is exactly one way for it to end, now or later. */
bool mv_answer_if_certain(mv_call_record *call, const mv_wait *live);
/* At a standstill. False if no choice is left. */
bool mv_choose_next(void);
/* Whether something is still waiting only because what it could do is explored in another branch. */
bool mv_choices_starved(void);

/* So that a report can say which other messages matched. */
void mv_note_offers(mv_op_record *receive);
void mv_take_message(mv_op_record *receive, mv_op_record *send);
void mv_end_call(mv_call_record *call, int wait_index);

#endif
