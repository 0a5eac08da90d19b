/* Where a thread passes the time. These do nothing unless the running copy has threads. */
#ifndef MV_THREADS_IDLING_H
#define MV_THREADS_IDLING_H

#include "host/threads/threads.h"

/* The running thread may be in a loop that waits. The second is for what is too quick to mean
 * that by itself, and counts as MV_IS_BUSY now and then. */
void mv_thread_idle(mv_idleness idleness);
void mv_thread_step(void);
/* Ends the running thread if it has been cancelled, and allows that. */
void mv_thread_heed_cancel(void);
bool mv_thread_is_to_cancel(void);

#endif
