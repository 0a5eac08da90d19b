/* The C library's locks. Until a copy has threads they are the real ones; their state stays where those keep it. */
#include "host/threads/locks.h"

#include <errno.h>
#include <stdio.h>

/* Of a mutex's kind, and of a pthread_once_t, as glibc has them. */
enum { TYPE_BITS = 3, IS_SHARED = 128, ONCE_IS_DONE = 2 };

static int type_of(const pthread_mutex_t *mutex) {
    return mutex->__data.__kind & TYPE_BITS;
}

/* The real functions note the real thread, and only the first can have called them. */
static bool is_own(const pthread_mutex_t *mutex) {
    int owner = mutex->__data.__owner;
    return mutex->__data.__lock &&
           (owner < MV_FIRST_PID ? mv_thread_self()->number == 0 : owner == mv_thread_id(mv_thread_self()));
}

static bool is_mutex_free(void *mutex) {
    return ((pthread_mutex_t *)mutex)->__data.__lock == 0;
}

static void take_mutex(void *address) {
    pthread_mutex_t *mutex = address;
    mutex->__data.__lock = 1;
    mutex->__data.__count = type_of(mutex) == PTHREAD_MUTEX_RECURSIVE;
    mutex->__data.__owner = mv_thread_id(mv_thread_self());
    mutex->__data.__nusers = 1;
}

static void release_mutex(void *address) {
    pthread_mutex_t *mutex = address;
    mutex->__data.__lock = mutex->__data.__owner = 0;
    mutex->__data.__count = mutex->__data.__nusers = 0;
}

static const mv_lock_kind mutex_kind = {"for a mutex", is_mutex_free, take_mutex, true};

static bool locks_again(pthread_mutex_t *mutex) {
    bool does = type_of(mutex) == PTHREAD_MUTEX_RECURSIVE && is_own(mutex);
    mutex->__data.__count += does;
    return does;
}

/* Another process would wait for such a one in the kernel. */
static bool is_emulated(const pthread_mutex_t *mutex) {
    return mv_has_threads() && !(mutex->__data.__kind & IS_SHARED);
}

static int lock_shared(pthread_mutex_t *mutex) {
    int error;
    while ((error = MV_REAL(pthread_mutex_trylock)(mutex)) == EBUSY)
        mv_thread_idle(MV_SEEMS_STUCK);
    return error;
}

int mv_mutex_lock(pthread_mutex_t *mutex, mv_deadline deadline, const void *caller) {
    if (!is_emulated(mutex))
        return lock_shared(mutex);
    if (locks_again(mutex))
        return 0;
    if (type_of(mutex) == PTHREAD_MUTEX_ERRORCHECK && is_own(mutex))
        return EDEADLK;
    return mv_sync_take(mv_sync_at(mutex, caller), &mutex_kind, deadline);
}

static bool may_unlock(const pthread_mutex_t *mutex) {
    return (type_of(mutex) != PTHREAD_MUTEX_RECURSIVE && type_of(mutex) != PTHREAD_MUTEX_ERRORCHECK) || is_own(mutex);
}

bool mv_mutex_leave(pthread_mutex_t *mutex, const void *caller) {
    if (!is_emulated(mutex))
        return MV_REAL(pthread_mutex_unlock)(mutex) == 0;
    if (!may_unlock(mutex))
        return false;
    release_mutex(mutex);
    mv_sync_leave(mv_sync_at(mutex, caller), MV_SYNC_UNLOCK, true, MV_ALL_WAITERS);
    return true;
}

MV_EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex) {
    return mv_has_threads() ? mv_mutex_lock(mutex, MV_NO_DEADLINE, MV_CALLER) : MV_REAL(pthread_mutex_lock)(mutex);
}

MV_EXPORT int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock, const struct timespec *time) {
    return is_emulated(mutex) ? mv_mutex_lock(mutex, (mv_deadline){clock, time}, MV_CALLER)
                              : MV_REAL(pthread_mutex_clocklock)(mutex, clock, time);
}

MV_EXPORT int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *time) {
    return pthread_mutex_clocklock(mutex, CLOCK_REALTIME, time);
}

MV_EXPORT int pthread_mutex_trylock(pthread_mutex_t *mutex) {
    if (!is_emulated(mutex))
        return MV_REAL(pthread_mutex_trylock)(mutex);
    return locks_again(mutex) ? 0 : mv_sync_try(mv_sync_at(mutex, MV_CALLER), &mutex_kind);
}

MV_EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    if (!is_emulated(mutex))
        return MV_REAL(pthread_mutex_unlock)(mutex);
    if (!may_unlock(mutex))
        return EPERM;
    if (mutex->__data.__count > 1)
        mutex->__data.__count--;
    else
        mv_sync_unlock(mv_sync_at(mutex, MV_CALLER), &mutex_kind, release_mutex);
    return 0;
}

/* Read-write locks and spin locks are the real ones, which are taken only when that needs no wait. */

static void release_rwlock(void *lock) {
    MV_REAL(pthread_rwlock_unlock)(lock);
}

static bool may_read(void *lock) {
    return MV_REAL(pthread_rwlock_tryrdlock)(lock) == 0 && MV_REAL(pthread_rwlock_unlock)(lock) == 0;
}

static bool may_write(void *lock) {
    return MV_REAL(pthread_rwlock_trywrlock)(lock) == 0 && MV_REAL(pthread_rwlock_unlock)(lock) == 0;
}

static void take_to_read(void *lock) {
    MV_REAL(pthread_rwlock_tryrdlock)(lock);
}

static void take_to_write(void *lock) {
    MV_REAL(pthread_rwlock_trywrlock)(lock);
}

static const mv_lock_kind rd_kind = {"to read under a lock", may_read, take_to_read, true};
static const mv_lock_kind wr_kind = {"to write under a lock", may_write, take_to_write, true};

#define RWLOCK_FUNCTIONS(way)                                                                                        \
    MV_EXPORT int pthread_rwlock_##way##lock(pthread_rwlock_t *lock) {                                               \
        return mv_has_threads() ? mv_sync_take(mv_sync_at(lock, MV_CALLER), &way##_kind, MV_NO_DEADLINE)             \
                                : MV_REAL(pthread_rwlock_##way##lock)(lock);                                         \
    }                                                                                                                \
    MV_EXPORT int pthread_rwlock_try##way##lock(pthread_rwlock_t *lock) {                                            \
        return mv_has_threads() ? mv_sync_try(mv_sync_at(lock, MV_CALLER), &way##_kind)                              \
                                : MV_REAL(pthread_rwlock_try##way##lock)(lock);                                      \
    }                                                                                                                \
    MV_EXPORT int pthread_rwlock_clock##way##lock(pthread_rwlock_t *lock, clockid_t clock,                           \
                                                  const struct timespec *time) {                                     \
        return mv_has_threads() ? mv_sync_take(mv_sync_at(lock, MV_CALLER), &way##_kind, (mv_deadline){clock, time}) \
                                : MV_REAL(pthread_rwlock_clock##way##lock)(lock, clock, time);                       \
    }                                                                                                                \
    MV_EXPORT int pthread_rwlock_timed##way##lock(pthread_rwlock_t *lock, const struct timespec *time) {             \
        return pthread_rwlock_clock##way##lock(lock, CLOCK_REALTIME, time);                                          \
    }

RWLOCK_FUNCTIONS(rd)
RWLOCK_FUNCTIONS(wr)

MV_EXPORT int pthread_rwlock_unlock(pthread_rwlock_t *lock) {
    if (!mv_has_threads())
        return MV_REAL(pthread_rwlock_unlock)(lock);
    mv_sync_unlock(mv_sync_at(lock, MV_CALLER), &wr_kind, release_rwlock);
    return 0;
}

static void release_spin_lock(void *lock) {
    MV_REAL(pthread_spin_unlock)(lock);
}

static bool is_spin_lock_free(void *lock) {
    return MV_REAL(pthread_spin_trylock)(lock) == 0 && MV_REAL(pthread_spin_unlock)(lock) == 0;
}

static void take_spin_lock(void *lock) {
    MV_REAL(pthread_spin_trylock)(lock);
}

static const mv_lock_kind spin_kind = {"for a spin lock", is_spin_lock_free, take_spin_lock, true};

MV_EXPORT int pthread_spin_lock(pthread_spinlock_t *lock) {
    return mv_has_threads() ? mv_sync_take(mv_sync_at(lock, MV_CALLER), &spin_kind, MV_NO_DEADLINE)
                            : MV_REAL(pthread_spin_lock)(lock);
}

MV_EXPORT int pthread_spin_trylock(pthread_spinlock_t *lock) {
    return mv_has_threads() ? mv_sync_try(mv_sync_at(lock, MV_CALLER), &spin_kind)
                            : MV_REAL(pthread_spin_trylock)(lock);
}

MV_EXPORT int pthread_spin_unlock(pthread_spinlock_t *lock) {
    if (!mv_has_threads())
        return MV_REAL(pthread_spin_unlock)(lock);
    mv_sync_unlock(mv_sync_at(lock, MV_CALLER), &spin_kind, release_spin_lock);
    return 0;
}

/* The C library would block the process on a stream that another thread has locked, so that lock is kept apart. */
static pthread_mutex_t *lock_of(FILE *stream) {
    mv_sync *sync = mv_sync_at(stream, NULL);
    if (sync->address == stream) {
        sync->address = mv_copy(&(pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, sizeof(pthread_mutex_t));
        mv_sync_at(sync->address, NULL)->is_internal = true;
    }
    return sync->address;
}

MV_EXPORT void flockfile(FILE *stream) {
    if (mv_has_threads())
        pthread_mutex_lock(lock_of(stream));
    else if (!mv_running)
        MV_REAL(flockfile)(stream);
}

MV_EXPORT int ftrylockfile(FILE *stream) {
    return mv_has_threads() ? pthread_mutex_trylock(lock_of(stream)) : mv_running ? 0 : MV_REAL(ftrylockfile)(stream);
}

MV_EXPORT void funlockfile(FILE *stream) {
    if (mv_has_threads())
        pthread_mutex_unlock(lock_of(stream));
    else if (!mv_running)
        MV_REAL(funlockfile)(stream);
}

/* The real function marks a control while its routine runs, and clears that if the routine throws. */
static bool is_once_free(void *control) {
    return *(pthread_once_t *)control == PTHREAD_ONCE_INIT || *(pthread_once_t *)control & ONCE_IS_DONE;
}

static void do_nothing(void *control) {
    (void)control;
}

static const mv_lock_kind once_kind = {"for another thread to run what runs once", is_once_free, do_nothing, true};

static void leave_once(pthread_once_t *const *control) {
    if (mv_has_threads())
        mv_sync_unlock(mv_sync_at(*control, NULL), &once_kind, do_nothing);
}

MV_EXPORT int pthread_once(pthread_once_t *control, void (*routine)(void)) {
    const mv_image *image = mv_running && !(*control & ONCE_IS_DONE) ? mv_image_at(control) : NULL;
    if (!mv_running || *control & ONCE_IS_DONE || (image && !image->own))
        return MV_REAL(pthread_once)(control, routine);
    if (mv_has_threads())
        mv_sync_take(mv_sync_at(control, MV_CALLER), &once_kind, MV_NO_DEADLINE);
    __attribute__((cleanup(leave_once))) pthread_once_t *held = control;
    return MV_REAL(pthread_once)(held, routine);
}
