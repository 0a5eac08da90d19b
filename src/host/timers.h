/* A copy's timers, which run in the engine's time. Each counts down by itself, since not all time counts for all: see
 * host/signal_points.h. Times are in nanoseconds. */
#ifndef MV_TIMERS_H
#define MV_TIMERS_H

#include "host/dispositions.h"

#include <time.h>

enum { MV_BILLION = 1000000000 };
#define MV_FOR_EVER INT64_MAX

typedef struct mv_timer {
    bool exists;
    clockid_t clock;
    siginfo_t signal;       /* whose number is 0 if there is none */
    int64_t left, interval; /* nothing is left if it is not set */
    int64_t length;         /* of this round */
    int64_t computed;       /* really, by the copy in this round */
    int64_t leapt;          /* by a logical clock in this round */
    int overrun;
} mv_timer;

/* All of these are about the running copy. */

/* The first three are those of setitimer. NULL if there is none of that id. A new timer moves the others. */
mv_timer *mv_timer_at(intptr_t id);
int mv_timer_create(clockid_t clock, const siginfo_t *signal);
/* After mv_timers_catch_up. */
void mv_timer_set(mv_timer *timer, int64_t left, int64_t interval);

/* The engine's clock. Timers that are due by then ring. */
int64_t mv_timers_read_clock(void);
/* Sleeps until a handler has run, and returns the time that is left. */
int64_t mv_timers_sleep(int64_t length);
/* The same, also until a signal of the set is pending. It waits for the copy's children in real time. */
int64_t mv_timers_await(int64_t length, mv_signal_set awaited);
/* The same with another mask meanwhile, and no set. */
int64_t mv_timers_await_with(int64_t length, const sigset_t *mask);

/* From a signal handler: the copy has really computed for so long. True if a timer is overdue by that. */
bool mv_timers_note_computing(int64_t length);
/* From a handler on the copy's stack. Rings those; or, for a copy that has been blocked in the kernel, the next. */
void mv_timers_ring_overdue(bool was_blocked, void *context);
/* How long the copy may be blocked in the kernel before a timer has to get it out. */
int64_t mv_timers_patience(void);
uint64_t mv_timers_hash(uint64_t hash);

/* Times beyond a century or so are all the same. */
static inline int64_t mv_nanoseconds_in(struct timespec time) {
    return MV_MIN(time.tv_sec, (time_t)1 << 32) * MV_BILLION + time.tv_nsec;
}

static inline struct timespec mv_timespec_of(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / MV_BILLION, nanoseconds % MV_BILLION};
}

static inline bool mv_is_valid_time(const struct timespec *time) {
    return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < MV_BILLION;
}

/* From now until a clock shows that time, which may be past. */
int64_t mv_time_until(clockid_t clock, struct timespec time);

#endif
