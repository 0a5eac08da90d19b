/* The memory of a thread that is not its copy's first: a stack, and above it what the thread pointer points into. As in
 * the C library's own threads, that is the static thread-local storage and then a control block. */
#ifndef MV_THREADS_MEMORY_H
#define MV_THREADS_MEMORY_H

#include "base/alloc.h"
#include "host/images.h"

#include <pthread.h>

typedef struct mv_thread_memory {
    pthread_t id; /* which is also the thread pointer */
    mv_range mapping, stack;
    int images_known; /* so many have their thread-local variables in it */
} mv_thread_memory;

/* What the threads of one copy have taken of the room below its stack. */
typedef struct mv_thread_room {
    size_t used;
    MV_ARRAY(mv_range) spare;
} mv_thread_room;

/* While the process's own thread pointer is in use. */
void mv_thread_memory_prepare(void);
/* These two are for a thread of the running copy. */
mv_thread_memory mv_thread_memory_new(mv_thread_room *room, size_t stack_bytes);
void mv_thread_memory_free(mv_thread_room *room, const mv_thread_memory *memory);
/* Sets the thread pointer, and returns the old one. 0 stands for the process's own. */
pthread_t mv_thread_memory_use(pthread_t id);
/* The same, once the storage has caught up with the libraries that were loaded since. */
void mv_thread_memory_enter(mv_thread_memory *memory);
/* Adds the program's thread-local variables. */
uint64_t mv_thread_memory_hash(uint64_t hash, const mv_thread_memory *memory);

#endif
