/* Mutexes, for what is made of one. */
#ifndef MV_THREADS_LOCKS_H
#define MV_THREADS_LOCKS_H

#include "host/threads/syncs.h"

/* These are for a copy that has threads. The first returns an error of the C library. */
int mv_mutex_lock(pthread_mutex_t *mutex, mv_deadline deadline, const void *caller);
/* Frees it with no pause after that, for a wait on a condition. False if the running thread may not. */
bool mv_mutex_leave(pthread_mutex_t *mutex, const void *caller);

#endif
