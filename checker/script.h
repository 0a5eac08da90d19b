/* A schedule: what an execution's choices picked, in terms of the program and not of the search.
 *
 * A rank numbers its operations, and apart from them its calls that wait or poll. Each line of a schedule is a word
 * and numbers:
 *
 *   receive R N S M    operation N of rank R takes the message that is operation M of rank S
 *   probe R N S M      call N of rank R finds that message
 *   wait R N I...      call N completes its active requests I...
 *   whole R N          call N does not return early after a failure
 *   cancel R N OK      the cancellation of operation N succeeds (1) or fails (0)
 *   unbuffered R N     operation N waits for its receive, or for all ranks
 *   polls R N          every poll before call N that has no line misses
 */
#ifndef MV_SCRIPT_H
#define MV_SCRIPT_H

#include "checker/obliged.h"

/* Tells the launcher the lines for what has happened within `reach`, where the ranks are then to stay; or so
 * far, if it is NULL. */
void mv_script_send(const mv_reach *reach);

/* Following the job's schedule. Without one, none of these has an opinion. */
void mv_script_load(void);
bool mv_script_is_followed(void);
bool mv_script_says_unbuffered(const mv_act *act);
bool mv_script_says_whole(int rank, int number);
bool mv_script_says_miss(int rank, int number);
/* Whether the schedule has a line for the call, or for how this pair is to be resolved. */
bool mv_script_decides_call(int rank, int number);
bool mv_script_decides_match(const mv_act *receive, const mv_act *send);
/* At a standstill: carries out the first line that can be. If none can and some are left, the schedule is given up. */
bool mv_script_step(void);
bool mv_script_was_given_up(void);

#endif
