/* The threads of a copy. The kernel knows of none: each is a stack and a block of thread-local storage, and they run
 * one at a time. The host carries out what they ask of the C library, and its client says when each runs.
 *
 * None of this is in use until a copy starts its second thread. */
#ifndef MV_THREADS_THREADS_H
#define MV_THREADS_THREADS_H

#include "base/list.h"
#include "host/process.h"
#include "host/registers.h"
#include "host/threads/memory.h"

/* What threads synchronise on, such as a mutex or a futex. */
typedef struct mv_sync {
    void *address;
    const void *site;       /* of its latest use */
    bool is_internal;       /* to a runtime, where the order of its uses means nothing to the program */
    bool may_be_lock;       /* a futex, of which only the waits are seen */
    bool is_of_interpreter; /* Python's, which uses it only under its global lock; or, if internal, part of that lock */
    mv_list waiters;
    unsigned arrivals, rounds; /* at a barrier */
    void *note;                /* the client's */
} mv_sync;

typedef struct mv_host_thread {
    int number; /* in the order of their creation; a copy begins with 0 */
    mv_process *process;
    mv_thread_memory memory; /* the first has no mapping */

    /* These are the process's while it is the current thread. */
    void *stack_pointer;
    __typeof__(((mv_process *)0)->thread_keys) keys;
    __typeof__(((mv_process *)0)->thread_exit_handlers) exit_handlers;
    uint64_t blocked_signals;
    mv_registers at_entry;

    const char *live; /* while it is suspended, where the program's frames begin; NULL if that is not known */
    mv_map runtime_keys;
    void *(*start)(void *);
    void *argument, *result;
    bool is_detached, is_joined, is_cancelled, has_ended;
    bool is_trapped; /* in the handler that stands in for a system call */
    char name[16];
    mv_sync end;
    mv_sync *awaited;
    mv_link in_queue;
    uint32_t awaited_bits;
    const char *purpose; /* of its latest wait; continues "it waits " */
    unsigned steps;      /* see mv_thread_step */
    void *note;          /* the client's */
} mv_host_thread;

typedef struct mv_threads {
    MV_ARRAY(mv_host_thread *) all; /* but for those whose memory has been taken back */
    mv_host_thread *current;
    int created, alive;
    unsigned long resumptions;
    mv_map syncs; /* by address */
    mv_sync last_one;
    mv_thread_room room;
} mv_threads;

typedef enum mv_sync_use {
    MV_SYNC_TAKE, /* a lock or a semaphore, for which it would wait */
    MV_SYNC_TRY,
    MV_SYNC_UNLOCK,
    MV_SYNC_OTHER, /* a post, a signal, or the start of a wait for one */
} mv_sync_use;

typedef struct mv_lock_kind {
    const char *purpose;
    bool (*is_free)(void *address); /* for the running thread */
    void (*take)(void *address);
    bool has_holder;
} mv_lock_kind;

typedef enum mv_idleness {
    MV_IS_BUSY,     /* it has taken some locks or read some clocks, which a loop that waits may do as well */
    MV_HAS_SLEPT,   /* or has timed out */
    MV_YIELDS,      /* or has failed to get a lock */
    MV_SEEMS_STUCK, /* it has long called nothing */
    MV_IS_STUCK,    /* in a loop that only another can end */
} mv_idleness;

/* What a condition variable may do. */
typedef enum mv_whim { MV_WAKE_IN_VAIN, MV_WAKE_ANOTHER } mv_whim;

/* All but the first are about the running thread, and any of them may suspend it with mv_host_yield unless it says no.
 */
typedef struct mv_thread_client {
    /* A thread is ready to run; but before all others the client hears of the first, which is running. */
    void (*created)(mv_host_thread *thread);
    void (*began)(void);
    /* It is about to end, and then it has; it yields for good after that. */
    void (*ending)(void);
    void (*ended)(void);
    /* It is about to start a thread, or to wake those that wait at a barrier or on a futex. */
    void (*catch_up)(void);
    /* It is about to use something that is not internal. `kind` is NULL unless it takes or tries it. */
    void (*arrive)(mv_sync *sync, mv_sync_use use, const mv_lock_kind *kind);
    /* It has done so, and `is_free` says whether another could take it now. No yield. */
    void (*used)(mv_sync *sync, mv_sync_use use, bool is_held, bool is_free);
    /* Until `wake`, or for so many seconds, which may be INFINITY. */
    void (*block)(double seconds, bool for_lock);
    /* No yield. */
    void (*wake)(mv_host_thread *thread);
    /* It has come past something that needed the other thread to get where it is now. No yield. */
    void (*follow)(mv_host_thread *other);
    /* It has made others runnable. With `must`, they wait for a lock that it would otherwise take again. */
    void (*give_way)(bool must);
    void (*idle)(mv_idleness idleness);
    /* Optional. No yield. */
    bool (*has_whim)(mv_whim whim);
} mv_thread_client;

/* Set before any copy runs. */
extern const mv_thread_client *mv_the_thread_client;

/* Whether a copy is running, as itself, that has ever started a thread. */
static inline bool mv_has_threads(void) {
    return mv_running && mv_running->threads && !mv_copies.visit;
}

static inline mv_host_thread *mv_thread_self(void) {
    return mv_running->threads->current;
}

/* Makes it the one that mv_host_resume runs. */
void mv_thread_select(mv_host_thread *thread);
/* Fills in the frames of one that is suspended. */
void mv_thread_trace(mv_host_thread *thread, mv_ending *ending);
/* Adds what the running copy's threads have besides the running one's stack, to a hash. */
uint64_t mv_threads_hash(uint64_t hash);

/* For the rest of the host. */

void mv_threads_prepare(void);
/* What gettid gives. */
int mv_thread_id(const mv_host_thread *thread);
/* NULL if the running copy has no such thread. */
mv_host_thread *mv_thread_find(pthread_t id);
/* Gives the running copy its table of threads, unless it has one. */
void mv_threads_begin(void);
/* Before and after the current thread of a copy runs. */
void mv_threads_enter(mv_process *process);
void mv_threads_leave(mv_process *process);

#endif
