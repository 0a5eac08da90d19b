/* How the threads of the running copy wait for each other. All that the C library and OpenMP offer is made of these. */
#ifndef MV_THREADS_SYNCS_H
#define MV_THREADS_SYNCS_H

#include "host/threads/idling.h"

#include <limits.h>
#include <time.h>

typedef struct mv_deadline {
    clockid_t clock;
    const struct timespec *time; /* NULL if there is none */
} mv_deadline;

#define MV_NO_DEADLINE ((mv_deadline){0, NULL})
#define MV_CALLER __builtin_return_address(0)

#define MV_PURPOSE_OF_JOIN "for another thread to end"

enum { MV_ALL_WAITERS = INT_MAX };

/* `caller` is the return address of the function that uses it. */
mv_sync *mv_sync_at(const volatile void *address, const void *caller);
/* Whether the code belongs to GCC's or LLVM's library for OpenMP, or for C++. */
bool mv_is_in_openmp_runtime(const void *address);
bool mv_is_in_cxx_runtime(const void *address);

/* These three return 0 or an error of the C library: ETIMEDOUT, EINVAL for the deadline, or EBUSY. */
int mv_sync_take(mv_sync *sync, const mv_lock_kind *kind, mv_deadline deadline);
int mv_sync_try(mv_sync *sync, const mv_lock_kind *kind);
/* Until it is woken, or cancelled. `purpose` continues "it waits ". */
int mv_sync_wait(mv_sync *sync, const char *purpose, mv_deadline deadline);

/* Before and after the running thread changes something in another way. The second returns whether it has woken any of
 * the first `count` waiters. */
void mv_sync_arrive(mv_sync *sync, mv_sync_use use);
bool mv_sync_leave(mv_sync *sync, mv_sync_use use, bool is_free, int count);
/* With `give_way` after the latter. `release` frees the lock. */
void mv_sync_unlock(mv_sync *sync, const mv_lock_kind *kind, void (*release)(void *address));
/* Ends the wait of one thread, if it is in one. */
void mv_sync_wake(mv_host_thread *thread);
/* The running thread could not be here unless the waiters had come. */
void mv_sync_follow_waiters(const mv_sync *sync);

#endif
