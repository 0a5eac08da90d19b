/* What shows that a thread is in a loop that waits for another. */
#ifndef MV_THREADS_LOOPS_H
#define MV_THREADS_LOOPS_H

#include <stdbool.h>
#include <stdint.h>

/* A hash of the running thread's registers and stack, as the program's innermost frame has them. It also sets the
 * thread's `live`. */
uint64_t mv_thread_hash_frames(void);
/* Adds all else that the running copy has in memory. In a visit that includes the stack of each thread. */
uint64_t mv_threads_hash_memory(uint64_t hash);
/* At a tick of the watch, in the program's code: whether the running thread had better let the others run. Which tick
 * that is differs from run to run, so it takes registers that repeat, or a long time. */
bool mv_thread_seems_stuck(const void *context);

#endif
