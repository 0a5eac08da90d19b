/* Condition variables, semaphores and barriers. */
#include "host/threads/locks.h"
#include "host/timers.h"

#include <errno.h>
#include <semaphore.h>

enum { MILLION = 1000000 };

static bool has_whim(const mv_sync *sync, mv_whim whim) {
    return mv_the_thread_client->has_whim && !sync->is_internal && !sync->is_of_interpreter &&
           mv_the_thread_client->has_whim(whim);
}

static int wait_for_signal(pthread_cond_t *condition, pthread_mutex_t *mutex, mv_deadline deadline,
                           const void *caller) {
    mv_sync *sync = mv_sync_at(condition, caller);
    mv_thread_heed_cancel();
    mv_sync_arrive(sync, MV_SYNC_OTHER);
    mv_sync_leave(sync, MV_SYNC_OTHER, true, 0);
    if (!mv_mutex_leave(mutex, caller))
        return EPERM;
    int error = has_whim(sync, MV_WAKE_IN_VAIN) ? 0 : mv_sync_wait(sync, "for a condition variable", deadline);
    mv_mutex_lock(mutex, MV_NO_DEADLINE, caller);
    mv_thread_heed_cancel();
    return error;
}

MV_EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    return mv_has_threads() ? wait_for_signal(condition, mutex, MV_NO_DEADLINE, MV_CALLER)
                            : MV_REAL(pthread_cond_wait)(condition, mutex);
}

/* Without threads, nothing could signal it. */
MV_EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                                     const struct timespec *time) {
    if (mv_has_threads())
        return wait_for_signal(condition, mutex, (mv_deadline){clock, time}, MV_CALLER);
    if (!mv_running || !mv_is_valid_time(time))
        return MV_REAL(pthread_cond_clockwait)(condition, mutex, clock, time);
    return clock_nanosleep(clock, TIMER_ABSTIME, time, NULL) == 0 ? ETIMEDOUT : 0;
}

/* The condition keeps its clock to itself, but only the calendar shows so late a time. */
MV_EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *time) {
    if (!mv_running)
        return MV_REAL(pthread_cond_timedwait)(condition, mutex, time);
    return pthread_cond_clockwait(condition, mutex, time->tv_sec >= MV_FIRST_SECOND ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                                  time);
}

static int wake_waiters(pthread_cond_t *condition, int count, const void *caller) {
    mv_sync *sync = mv_sync_at(condition, caller);
    mv_sync_arrive(sync, MV_SYNC_OTHER);
    mv_link *oldest = sync->waiters.first;
    if (count == 1 && oldest != sync->waiters.last && has_whim(sync, MV_WAKE_ANOTHER)) {
        mv_list_remove(&sync->waiters, oldest);
        mv_list_append(&sync->waiters, oldest);
    }
    if (mv_sync_leave(sync, MV_SYNC_OTHER, true, count))
        mv_the_thread_client->give_way(false);
    return 0;
}

MV_EXPORT int pthread_cond_signal(pthread_cond_t *condition) {
    return mv_has_threads() ? wake_waiters(condition, 1, MV_CALLER) : MV_REAL(pthread_cond_signal)(condition);
}

MV_EXPORT int pthread_cond_broadcast(pthread_cond_t *condition) {
    return mv_has_threads() ? wake_waiters(condition, MV_ALL_WAITERS, MV_CALLER)
                            : MV_REAL(pthread_cond_broadcast)(condition);
}

static bool is_above_zero(void *semaphore) {
    int value;
    return sem_getvalue(semaphore, &value) == 0 && value > 0;
}

static void count_down(void *semaphore) {
    MV_REAL(sem_trywait)(semaphore);
}

static const mv_lock_kind semaphore_kind = {"for a semaphore", is_above_zero, count_down, false};

static int fail_with(int error) {
    if (error)
        errno = error;
    return error ? -1 : 0;
}

MV_EXPORT int sem_wait(sem_t *semaphore) {
    if (!mv_has_threads())
        return MV_REAL(sem_wait)(semaphore);
    return fail_with(mv_sync_take(mv_sync_at(semaphore, MV_CALLER), &semaphore_kind, MV_NO_DEADLINE));
}

MV_EXPORT int sem_trywait(sem_t *semaphore) {
    if (!mv_has_threads())
        return MV_REAL(sem_trywait)(semaphore);
    return fail_with(mv_sync_try(mv_sync_at(semaphore, MV_CALLER), &semaphore_kind) ? EAGAIN : 0);
}

/* Without threads it waits in naps, since another copy may post it. */
MV_EXPORT int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *time) {
    if (mv_has_threads())
        return fail_with(mv_sync_take(mv_sync_at(semaphore, MV_CALLER), &semaphore_kind, (mv_deadline){clock, time}));
    if (!mv_running || !mv_is_valid_time(time))
        return MV_REAL(sem_clockwait)(semaphore, clock, time);
    while (sem_trywait(semaphore) != 0) {
        int64_t left = mv_time_until(clock, *time);
        if (left <= 0 || mv_timers_sleep(MV_MIN(left, MV_MAX(left / 64, MILLION))) != 0)
            return fail_with(left <= 0 ? ETIMEDOUT : EINTR);
    }
    return 0;
}

MV_EXPORT int sem_timedwait(sem_t *semaphore, const struct timespec *time) {
    return sem_clockwait(semaphore, CLOCK_REALTIME, time);
}

MV_EXPORT int sem_post(sem_t *semaphore) {
    if (!mv_has_threads())
        return MV_REAL(sem_post)(semaphore);
    mv_sync *sync = mv_sync_at(semaphore, MV_CALLER);
    mv_sync_arrive(sync, MV_SYNC_OTHER);
    int result = MV_REAL(sem_post)(semaphore);
    if (mv_sync_leave(sync, MV_SYNC_OTHER, true, MV_ALL_WAITERS))
        mv_the_thread_client->give_way(true);
    return result;
}

/* How glibc begins a barrier. */
typedef struct real_barrier {
    unsigned entered, round, count;
} real_barrier;

MV_EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier) {
    if (!mv_has_threads())
        return MV_REAL(pthread_barrier_wait)(barrier);
    mv_sync *sync = mv_sync_at(barrier, MV_CALLER);
    unsigned count = ((const real_barrier *)barrier)->count, round = sync->rounds;
    mv_thread_self()->purpose = "at a barrier of threads";
    if (++sync->arrivals < count) {
        while (sync->rounds == round)
            mv_sync_wait(sync, mv_thread_self()->purpose, MV_NO_DEADLINE);
        return 0;
    }
    sync->arrivals = 0;
    sync->rounds++;
    mv_sync_follow_waiters(sync);
    mv_the_thread_client->catch_up();
    while (sync->waiters.first)
        mv_sync_wake(MV_CONTAINER(sync->waiters.first, mv_host_thread, in_queue));
    mv_the_thread_client->give_way(false);
    return PTHREAD_BARRIER_SERIAL_THREAD;
}
