/* Threads, which a copy cannot have, and thread-specific data, which it can. */
#include "host/images.h"
#include "host/process.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

/* Above the C library's keys, which the shared runtimes keep using. */
enum { FIRST_KEY = 1 << 20 };

MV_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                             void *argument) {
    if (mv_running)
        mv_process_refuse("a rank that starts a thread");
    return MV_REAL(pthread_create)(thread, attributes, start, argument);
}

MV_EXPORT int thrd_create(thrd_t *thread, thrd_start_t start, void *argument) {
    if (mv_running)
        mv_process_refuse("a rank that starts a thread");
    return MV_REAL(thrd_create)(thread, start, argument);
}

static void **value_at(pthread_key_t key) {
    bool is_own = mv_running && key - FIRST_KEY < (unsigned)mv_running->thread_keys.count;
    return is_own ? &mv_running->thread_keys.items[key - FIRST_KEY] : NULL;
}

/* A constructor that ends with this call, as libgfortran's does, leaves the host as the caller. */
MV_EXPORT int pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
    const void *caller = __builtin_return_address(0);
    if (!mv_running || !(mv_is_own_code(caller) || mv_image_at(caller) == mv_image_at((const void *)&mv_running)))
        return MV_REAL(pthread_key_create)(key, destructor);
    *key = FIRST_KEY + (unsigned)mv_running->thread_keys.count;
    MV_PUSH(mv_running->thread_keys, NULL);
    return 0;
}

MV_EXPORT int pthread_key_delete(pthread_key_t key) {
    return value_at(key) ? 0 : MV_REAL(pthread_key_delete)(key);
}

MV_EXPORT void *pthread_getspecific(pthread_key_t key) {
    void **value = value_at(key);
    return value ? *value : MV_REAL(pthread_getspecific)(key);
}

MV_EXPORT int pthread_setspecific(pthread_key_t key, const void *value) {
    void **slot = value_at(key);
    if (!slot)
        return MV_REAL(pthread_setspecific)(key, value);
    *slot = (void *)value;
    return 0;
}
