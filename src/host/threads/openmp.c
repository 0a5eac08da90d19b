/* OpenMP's locks and critical sections, in GCC's and LLVM's names. Their own take no step that the host could see
 * unless a thread has to wait. These are in use from a copy's start, and keep all their state in the lock. */
#include "host/threads/syncs.h"

typedef struct nested_lock {
    int holder; /* 1 + the thread's number; 0 if it is free */
    int depth;
} nested_lock;

static int self(void) {
    return 1 + (mv_has_threads() ? mv_thread_self()->number : 0);
}

static bool is_free(void *lock) {
    return *(int *)lock == 0;
}

static void take(void *lock) {
    *(int *)lock = self();
}

static void release(void *lock) {
    *(int *)lock = 0;
}

static const mv_lock_kind lock_kind = {"for an OpenMP lock", is_free, take, true};
static const mv_lock_kind critical_kind = {"to enter a critical section", is_free, take, true};

static void set(int *lock, const mv_lock_kind *kind, const void *caller) {
    if (!mv_has_threads() && !is_free(lock) && mv_running && !mv_host_is_visiting())
        mv_threads_begin(); /* so that it is a deadlock like any other */
    if (mv_has_threads())
        mv_sync_take(mv_sync_at(lock, caller), kind, MV_NO_DEADLINE);
    else
        take(lock);
}

static void unset(int *lock, const void *caller) {
    if (mv_has_threads())
        mv_sync_unlock(mv_sync_at(lock, caller), &lock_kind, release);
    else
        release(lock);
}

static int test(int *lock, const void *caller) {
    if (mv_has_threads())
        return mv_sync_try(mv_sync_at(lock, caller), &lock_kind) == 0;
    bool was_free = is_free(lock);
    take(lock);
    return was_free;
}

/* The child of a fork has real threads, and the runtime's own locks. */
#define UNLESS_IN_COPY(name, ...) \
    if (!mv_running)              \
    return MV_REAL(name)(__VA_ARGS__)

/* Fortran's names end in an underscore, and its locks are at least as large as these. */
#define LOCK_FUNCTIONS(tail)                                                                \
    MV_EXPORT void omp_init_lock##tail(int *lock), omp_destroy_lock##tail(int *lock),       \
        omp_init_lock_with_hint##tail(int *lock, long hint), omp_set_lock##tail(int *lock), \
        omp_unset_lock##tail(int *lock);                                                    \
    MV_EXPORT int omp_test_lock##tail(int *lock);                                           \
    void omp_init_lock##tail(int *lock) {                                                   \
        UNLESS_IN_COPY(omp_init_lock##tail, lock);                                          \
        release(lock);                                                                      \
    }                                                                                       \
    void omp_init_lock_with_hint##tail(int *lock, long hint) {                              \
        UNLESS_IN_COPY(omp_init_lock_with_hint##tail, lock, hint);                          \
        release(lock);                                                                      \
    }                                                                                       \
    void omp_destroy_lock##tail(int *lock) {                                                \
        UNLESS_IN_COPY(omp_destroy_lock##tail, lock);                                       \
    }                                                                                       \
    void omp_set_lock##tail(int *lock) {                                                    \
        UNLESS_IN_COPY(omp_set_lock##tail, lock);                                           \
        set(lock, &lock_kind, MV_CALLER);                                                   \
    }                                                                                       \
    void omp_unset_lock##tail(int *lock) {                                                  \
        UNLESS_IN_COPY(omp_unset_lock##tail, lock);                                         \
        unset(lock, MV_CALLER);                                                             \
    }                                                                                       \
    int omp_test_lock##tail(int *lock) {                                                    \
        UNLESS_IN_COPY(omp_test_lock##tail, lock);                                          \
        return test(lock, MV_CALLER);                                                       \
    }

#define NEST_LOCK_FUNCTIONS(tail)                                                                                     \
    MV_EXPORT void omp_init_nest_lock##tail(nested_lock *lock), omp_destroy_nest_lock##tail(nested_lock *lock),       \
        omp_init_nest_lock_with_hint##tail(nested_lock *lock, long hint), omp_set_nest_lock##tail(nested_lock *lock), \
        omp_unset_nest_lock##tail(nested_lock *lock);                                                                 \
    MV_EXPORT int omp_test_nest_lock##tail(nested_lock *lock);                                                        \
    void omp_init_nest_lock##tail(nested_lock *lock) {                                                                \
        UNLESS_IN_COPY(omp_init_nest_lock##tail, lock);                                                               \
        *lock = (nested_lock){0};                                                                                     \
    }                                                                                                                 \
    void omp_init_nest_lock_with_hint##tail(nested_lock *lock, long hint) {                                           \
        UNLESS_IN_COPY(omp_init_nest_lock_with_hint##tail, lock, hint);                                               \
        *lock = (nested_lock){0};                                                                                     \
    }                                                                                                                 \
    void omp_destroy_nest_lock##tail(nested_lock *lock) {                                                             \
        UNLESS_IN_COPY(omp_destroy_nest_lock##tail, lock);                                                            \
    }                                                                                                                 \
    void omp_set_nest_lock##tail(nested_lock *lock) {                                                                 \
        UNLESS_IN_COPY(omp_set_nest_lock##tail, lock);                                                                \
        if (lock->holder != self())                                                                                   \
            set(&lock->holder, &lock_kind, MV_CALLER);                                                                \
        lock->depth++;                                                                                                \
    }                                                                                                                 \
    void omp_unset_nest_lock##tail(nested_lock *lock) {                                                               \
        UNLESS_IN_COPY(omp_unset_nest_lock##tail, lock);                                                              \
        if (--lock->depth == 0)                                                                                       \
            unset(&lock->holder, MV_CALLER);                                                                          \
    }                                                                                                                 \
    int omp_test_nest_lock##tail(nested_lock *lock) {                                                                 \
        UNLESS_IN_COPY(omp_test_nest_lock##tail, lock);                                                               \
        return lock->holder == self() || test(&lock->holder, MV_CALLER) ? ++lock->depth : 0;                          \
    }

LOCK_FUNCTIONS()
LOCK_FUNCTIONS(_)
NEST_LOCK_FUNCTIONS()
NEST_LOCK_FUNCTIONS(_)

/* A compiler gives each name of a critical section some words of zeroes. */
MV_EXPORT void GOMP_critical_start(void), GOMP_critical_end(void), GOMP_critical_name_start(int *name),
    GOMP_critical_name_end(int *name), __kmpc_critical(void *place, int thread, int *name),
    __kmpc_critical_with_hint(void *place, int thread, int *name, unsigned hint),
    __kmpc_end_critical(void *place, int thread, int *name);

void GOMP_critical_start(void) {
    UNLESS_IN_COPY(GOMP_critical_start);
    set(&mv_running->critical_section, &critical_kind, MV_CALLER);
}

void GOMP_critical_end(void) {
    UNLESS_IN_COPY(GOMP_critical_end);
    unset(&mv_running->critical_section, MV_CALLER);
}

void GOMP_critical_name_start(int *name) {
    UNLESS_IN_COPY(GOMP_critical_name_start, name);
    set(name, &critical_kind, MV_CALLER);
}

void GOMP_critical_name_end(int *name) {
    UNLESS_IN_COPY(GOMP_critical_name_end, name);
    unset(name, MV_CALLER);
}

void __kmpc_critical(void *place, int thread, int *name) {
    UNLESS_IN_COPY(__kmpc_critical, place, thread, name);
    set(name, &critical_kind, MV_CALLER);
}

void __kmpc_critical_with_hint(void *place, int thread, int *name, unsigned hint) {
    UNLESS_IN_COPY(__kmpc_critical_with_hint, place, thread, name, hint);
    set(name, &critical_kind, MV_CALLER);
}

void __kmpc_end_critical(void *place, int thread, int *name) {
    UNLESS_IN_COPY(__kmpc_end_critical, place, thread, name);
    unset(name, MV_CALLER);
}
