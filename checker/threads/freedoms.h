/* What threads may do that the search has no branches for: take locks in another order although they do not call MPI,
 * wake from a condition variable in vain, or time out while others could go on. Each is tried in a replay of its own,
 * and a program that gives occasion for one has the bound `threads`. */
#ifndef MV_THREADS_FREEDOMS_H
#define MV_THREADS_FREEDOMS_H

#include "host/threads/threads.h"

/* At the start of an execution. */
void mv_freedoms_of_threads_begin(void);

/* These are for the running thread. It is about to take or to try a lock; and to wait for so long. */
void mv_alternate_at_lock(void);
bool mv_times_out_early(double seconds);
bool mv_has_whim(mv_whim whim);

/* After an execution that has run out. The second is for a replay with late threads, which wait in other places. */
void mv_suspect_freedoms_of_threads(void);
void mv_suspect_waits_of_threads(void);

#endif
