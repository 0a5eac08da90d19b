/* The checker as the client of the host's threads: their lives, their waits for each other, and their locks. */
#ifndef MV_THREADS_CLIENT_H
#define MV_THREADS_CLIENT_H

#include "checker/graph/records.h"

/* At the start of an execution. */
void mv_checker_threads_begin(void);
/* The rank whose first thread that is has ended. */
void mv_end_threads(mv_thread *first);
/* For mv_host_hooks. */
int mv_processors_of_rank(int rank);

#endif
