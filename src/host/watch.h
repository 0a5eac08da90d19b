/* A regular look at the process while the program runs, at no cost to what runs in between. */
#ifndef MV_WATCH_H
#define MV_WATCH_H

#include <signal.h>
#include <stdbool.h>

/* By default it does nothing, and debuggers pass it on. */
#define MV_WATCH_SIGNAL SIGURG

enum { MV_NANOSECONDS_BETWEEN_LOOKS = 10000000 };

typedef enum mv_spot {
    MV_IN_MPIVERSE,
    MV_IN_RUNTIME, /* on behalf of a copy, or of mpiverse while a copy runs */
    MV_IN_PROGRAM,
} mv_spot;

typedef struct mv_watcher {
    /* From a signal handler, after each 10 ms of processor time. If it returns true it is called again at the next
     * mv_watch_point. It need not return. */
    bool (*look)(mv_spot spot);
    /* Optional. A signal from outside asks the process to end; a look follows. */
    void (*interrupted)(void);
    /* The program's output cannot be written, through no fault of its own. */
    __attribute__((noreturn)) void (*lost_output)(const char *what, int error);
} mv_watcher;

/* Once in each process that runs copies. */
void mv_watch_start(const mv_watcher *watcher);
/* Again, in a fork. */
void mv_watch_start_timer(void);

/* For the host's own use. */
extern volatile bool mv_watch_is_wanted;
/* It stays set if a look does not return, and the process is then watched no more. */
extern volatile bool mv_watch_is_looking;
/* Optional. From the handler of each tick, with its context. */
extern void (*mv_watch_after_tick)(const void *context);
void mv_watch_again(void);
/* Where a signal with that context has struck. */
mv_spot mv_spot_of(const void *context);
/* False if the watcher takes no interruptions. */
bool mv_watch_interrupt(const void *context);
void mv_watch_lost_output(const char *what, int error);

/* Where a copy that loops may spend all its time in mpiverse, and can be stopped. */
static inline void mv_watch_point(void) {
    if (mv_watch_is_wanted)
        mv_watch_again();
}

#endif
