/* The MPI calls as points at which a rank's timers ring and its signals are delivered. */
#ifndef MV_RUNTIME_SIGNAL_POINTS_H
#define MV_RUNTIME_SIGNAL_POINTS_H

#include <stdint.h>

/* Takes the hash of the running rank at a poll. If a timer may yet end its loop, the result is new each time. */
uint64_t mv_mind_timers_at_poll(uint64_t hash);

#endif
