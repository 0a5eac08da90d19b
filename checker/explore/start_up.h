/* The start-up of a script, which takes far longer than most executions do. Each rank stops where it first has to do
 * with another, until all have got there, so that one snapshot can hold the start-up of all. Their order stays as it
 * is. */
#ifndef MV_START_UP_H
#define MV_START_UP_H

#include <stdbool.h>

void mv_start_up_begin(void);
/* Never for a compiled program. */
bool mv_is_starting_up(void);
void mv_start_up_at_call(void);
/* It has come to the end of its start-up in some other way. */
void mv_start_up_wait(void);
/* Once no rank can run. */
void mv_start_up_end(void);

#endif
