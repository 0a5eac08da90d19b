/* A schedule: what an execution's choices picked, in terms of the program and not of the search. wire/choices.h has its
 * lines. */
#ifndef MV_SCHEDULE_SCHEDULE_H
#define MV_SCHEDULE_SCHEDULE_H

#include "checker/deadlock/replay.h"

/* Tells the launcher the lines for what has happened within `reach`, where the ranks are then to stay; or so
 * far, if it is NULL. */
void mv_script_send(const mv_reach *reach);

/* Following the job's schedule. Without one, none of these has an opinion. */
void mv_script_load(void);
bool mv_script_is_followed(void);
bool mv_script_says_unbuffered(const mv_act *act);
bool mv_script_says_whole(int rank, int number);
bool mv_script_says_miss(int rank, int number);
bool mv_script_says_abandoned(const mv_act *act);
bool mv_script_says_spoilt(const mv_act *send, bool *with_send);
bool mv_script_has_victim(int rank);
/* These are about where the rank is now. */
bool mv_script_says_die(int rank);
bool mv_script_says_other(int rank);
bool mv_script_says_delay(int rank);
/* Whether the schedule has a line for the call, or for how this pair is to be resolved. */
bool mv_script_decides_call(int rank, int number);
bool mv_script_decides_match(const mv_act *receive, const mv_act *send);
/* At a standstill: carries out the first line that can be. False if none can. */
bool mv_script_step(void);
/* Drops the lines that are left, if there are any. */
void mv_script_give_up(void);
bool mv_script_was_given_up(void);

#endif
