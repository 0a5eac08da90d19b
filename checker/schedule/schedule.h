/* A schedule: what an execution's choices picked, in terms of the program and not of the search. wire/choices.h has its
 * lines. */
#ifndef MV_SCHEDULE_SCHEDULE_H
#define MV_SCHEDULE_SCHEDULE_H

#include "checker/graph/records.h"
#include "wire/choices.h"

typedef struct mv_line {
    mv_line_kind kind;
    int rank, number; /* a rank, here and below, may be the name of a thread */
    MV_ARRAY(int) values;
    mv_link in_order;
} mv_line;

/* Following the job's schedule. Without one, none of these has an opinion. */
void mv_schedule_load(void);
/* In its place, one that *steers* an execution: it has lines for one rank, and the strategy chooses for the others. It
 * must be dropped before the execution's memory goes. */
void mv_schedule_begin_steering(void);
void mv_schedule_add(mv_line *line);
bool mv_schedule_steers(void);
void mv_schedule_drop(void);
/* NULL if there is none. */
const mv_line *mv_schedule_line(mv_line_kind kind, int rank, int number);
/* 1 + the highest number that it gives a spawned process; or 0. */
int mv_schedule_processes(void);
/* Those that a standstill has yet to carry out. */
mv_list *mv_schedule_lines_left(void);
const mv_list *mv_schedule_turns(void);
bool mv_schedule_is_followed(void);
bool mv_schedule_says_unbuffered(const mv_op_record *op);
bool mv_schedule_says_whole(int rank, int number);
bool mv_schedule_says_miss(int rank, int number);
bool mv_schedule_says_abandoned(const mv_op_record *op);
bool mv_schedule_says_transfer_fails(const mv_op_record *send, bool *with_send);
bool mv_schedule_says_lost(const mv_op_record *send);
bool mv_schedule_has_victim(int rank);
/* These are about where the rank is now. */
bool mv_schedule_says_die(int rank);
bool mv_schedule_says_other(int rank);
bool mv_schedule_says_delay(int rank);
/* Whether the schedule has a line for the call, or for how this pair is to be resolved. */
bool mv_schedule_decides_call(int rank, int number);
bool mv_schedule_decides_match(const mv_op_record *receive, const mv_op_record *send);
/* Drops the lines that are left, if there are any. */
void mv_schedule_give_up(void);
bool mv_schedule_was_given_up(void);

#endif
