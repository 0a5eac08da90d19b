/* The common part of a state, from the record of the execution.
 *
 * It has the operations that are not *over*, the calls that the ranks are in, and the sleep sets. An operation is over
 * once its rank has completed it, and the least helpful library is known to get that far too. What such a library has
 * yet to get through is in the state as well, since the deadlock replay will depend on it. */
#ifndef MV_MERGING_IN_FLIGHT_H
#define MV_MERGING_IN_FLIGHT_H

#include "checker/merging/labels.h"

/* In each execution. */
void mv_in_flight_begin(void);
/* The rest is for a standstill, and in this order. */
void mv_take_in_operations(void);
/* A hash of what the rank has done since the last call; the second skips that for all ranks. */
uint64_t mv_deeds_of(int rank);
void mv_skip_deeds(void);
const mv_sends *mv_operations_in_flight(int rank);
void mv_drop_what_is_over(void);
uint64_t mv_common_state(void);

#endif
