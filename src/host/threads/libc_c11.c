/* C11's threads. The C library makes them of its POSIX threads directly, where the host would not see that. */
#include "host/process.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <threads.h>

static int result_of(int error) {
    switch (error) {
    case 0:
        return thrd_success;
    case ETIMEDOUT:
        return thrd_timedout;
    case EBUSY:
        return thrd_busy;
    case ENOMEM:
        return thrd_nomem;
    default:
        return thrd_error;
    }
}

/* As in glibc, the result comes back in the register that a pointer would. */
MV_EXPORT int thrd_create(thrd_t *thread, thrd_start_t start, void *argument) {
    return result_of(pthread_create(thread, NULL, (void *(*)(void *))(void (*)(void))start, argument));
}

MV_EXPORT void thrd_exit(int result) {
    pthread_exit((void *)(intptr_t)result);
}

MV_EXPORT int thrd_join(thrd_t thread, int *result) {
    void *returned;
    int error = pthread_join(thread, &returned);
    if (!error && result)
        *result = (int)(intptr_t)returned;
    return result_of(error);
}

MV_EXPORT int thrd_detach(thrd_t thread) {
    return result_of(pthread_detach(thread));
}

MV_EXPORT void thrd_yield(void) {
    sched_yield();
}

MV_EXPORT int mtx_lock(mtx_t *mutex) {
    return result_of(pthread_mutex_lock((pthread_mutex_t *)mutex));
}

MV_EXPORT int mtx_timedlock(mtx_t *mutex, const struct timespec *time) {
    return result_of(pthread_mutex_timedlock((pthread_mutex_t *)mutex, time));
}

MV_EXPORT int mtx_trylock(mtx_t *mutex) {
    return result_of(pthread_mutex_trylock((pthread_mutex_t *)mutex));
}

MV_EXPORT int mtx_unlock(mtx_t *mutex) {
    return result_of(pthread_mutex_unlock((pthread_mutex_t *)mutex));
}

MV_EXPORT int cnd_wait(cnd_t *condition, mtx_t *mutex) {
    return result_of(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex));
}

MV_EXPORT int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *time) {
    return result_of(pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, time));
}

MV_EXPORT int cnd_signal(cnd_t *condition) {
    return result_of(pthread_cond_signal((pthread_cond_t *)condition));
}

MV_EXPORT int cnd_broadcast(cnd_t *condition) {
    return result_of(pthread_cond_broadcast((pthread_cond_t *)condition));
}

MV_EXPORT void call_once(once_flag *flag, void (*routine)(void)) {
    pthread_once(&flag->__data, routine);
}

MV_EXPORT int tss_create(tss_t *key, tss_dtor_t destructor) {
    return result_of(pthread_key_create(key, destructor));
}

MV_EXPORT void tss_delete(tss_t key) {
    pthread_key_delete(key);
}

MV_EXPORT void *tss_get(tss_t key) {
    return pthread_getspecific(key);
}

MV_EXPORT int tss_set(tss_t key, void *value) {
    return result_of(pthread_setspecific(key, value));
}
