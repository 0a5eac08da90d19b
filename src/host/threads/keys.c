#include "host/threads/keys.h"

#include "host/threads/threads.h"

#include <limits.h>

/* Above the C library's keys, which the shared runtimes keep using. */
enum { FIRST_KEY = 1 << 20 };

/* By key. It is with one of these that C++ makes a future ready as a thread exits. */
static void (*runtime_destructors[32])(void *);

static bool is_own(pthread_key_t key) {
    return mv_running && key - FIRST_KEY < (unsigned)mv_running->key_destructors.count;
}

static void **value_at(pthread_key_t key) {
    while ((unsigned)mv_running->thread_keys.count <= key - FIRST_KEY)
        MV_PUSH(mv_running->thread_keys, NULL);
    return &mv_running->thread_keys.items[key - FIRST_KEY];
}

/* A further thread's control block begins with the first one's values, which only a sanitizer is to see. */
static mv_map *runtime_values(const void *caller) {
    const mv_image *image = mv_has_threads() && mv_thread_self()->number ? mv_image_at(caller) : NULL;
    return image && (image->own || image->resettable) ? &mv_thread_self()->runtime_keys : NULL;
}

/* A constructor that ends with this call, as libgfortran's does, leaves the host as the caller. */
MV_EXPORT int pthread_key_create(pthread_key_t *key, void (*destructor)(void *)) {
    const void *caller = __builtin_return_address(0);
    if (!mv_running || !(mv_is_own_code(caller) || mv_image_at(caller) == mv_image_at((const void *)&mv_running))) {
        int error = MV_REAL(pthread_key_create)(key, destructor);
        if (!error && *key < MV_COUNT_OF(runtime_destructors))
            runtime_destructors[*key] = destructor;
        return error;
    }
    *key = FIRST_KEY + (unsigned)mv_running->key_destructors.count;
    MV_PUSH(mv_running->key_destructors, (mv_exit_handler){.function = destructor});
    return 0;
}

MV_EXPORT int pthread_key_delete(pthread_key_t key) {
    if (!is_own(key))
        return MV_REAL(pthread_key_delete)(key);
    mv_running->key_destructors.items[key - FIRST_KEY].function = NULL;
    return 0;
}

MV_EXPORT void *pthread_getspecific(pthread_key_t key) {
    if (is_own(key))
        return *value_at(key);
    const mv_map *values = runtime_values(__builtin_return_address(0));
    return values ? mv_map_get(values, key) : MV_REAL(pthread_getspecific)(key);
}

MV_EXPORT int pthread_setspecific(pthread_key_t key, const void *value) {
    mv_map *values = is_own(key) ? NULL : runtime_values(__builtin_return_address(0));
    if (is_own(key))
        *value_at(key) = (void *)value;
    else if (!values)
        return MV_REAL(pthread_setspecific)(key, value);
    else if (value)
        mv_map_put(values, key, (void *)value);
    else if (mv_map_get(values, key))
        mv_map_remove(values, key);
    return 0;
}

static bool destroy_own_values(void) {
    bool has_any = false;
    for (int i = 0; i < mv_running->thread_keys.count; i++) {
        void *value = mv_running->thread_keys.items[i];
        void (*destructor)(void *) = mv_running->key_destructors.items[i].function;
        if (!value || !destructor)
            continue;
        mv_running->thread_keys.items[i] = NULL;
        destructor(value);
        has_any = true;
    }
    return has_any;
}

static bool destroy_runtime_values(void) {
    bool has_any = false;
    for (pthread_key_t key = 0; key < MV_COUNT_OF(runtime_destructors); key++) {
        void *value = mv_map_get(&mv_thread_self()->runtime_keys, key);
        if (!value || !runtime_destructors[key])
            continue;
        mv_map_remove(&mv_thread_self()->runtime_keys, key);
        runtime_destructors[key](value);
        has_any = true;
    }
    return has_any;
}

void mv_keys_destroy_values(void) {
    bool goes_on = true;
    for (int round = 0; goes_on && round < PTHREAD_DESTRUCTOR_ITERATIONS; round++) {
        goes_on = destroy_own_values();
        goes_on |= destroy_runtime_values();
    }
}
