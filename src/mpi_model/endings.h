/* The ways in which a wait can end now, for a driver that takes what is there. */
#ifndef MV_ENDINGS_H
#define MV_ENDINGS_H

#include "mpi_model/operation.h"

bool mv_wait_can_end(const mv_wait *wait);
/* Ends it as a library does that reports all it has: the oldest message, the first operation, or every one. */
void mv_wait_take_what_is_there(mv_wait *wait);

#endif
