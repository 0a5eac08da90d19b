/* A large job goes through all its ranks or messages in turn, and finds each out of the cache and the TLB. So their
 * memory is asked for a batch at a time, which lets the misses overlap. That goes in stages, each of which follows the
 * pointers in what the one before has fetched. None of this has any other effect. */
#ifndef MV_WARMING_H
#define MV_WARMING_H

#include "mpi_model/message.h"

enum { MV_WARMED_AT_ONCE = 16, MV_MESSAGE_STAGES = 5 };

/* For the actors at the front of the queue of those that can run. Returns how many may run before the next call. */
int mv_warm_runnable(void);
/* For a message that is about to arrive. */
void mv_warm_arrival(const mv_message *message, int stage);

#endif
