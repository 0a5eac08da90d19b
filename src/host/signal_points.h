/* Where a copy's timers ring and its signals are delivered. The host does that in sleeps, in reads of a clock and in
 * the calls about signals. Its client adds the points that only it knows, and says what the engine's time is worth. */
#ifndef MV_SIGNAL_POINTS_H
#define MV_SIGNAL_POINTS_H

#include <stdbool.h>

/* A logical clock leaps ahead in loops. A watchdog must not ring over that, but a timer that ends the loop must. So
 * the doubtful kinds of time count only for short timers. */
typedef enum mv_passage {
    MV_SURELY,
    MV_IN_SPIN,  /* on the clock */
    MV_IN_POLLS, /* of which the engine may have made more miss than need to; this never kills a copy */
} mv_passage;

typedef struct mv_signal_client {
    /* The running copy has begun to use signals or timers. */
    void (*wanted)(void);
    bool (*has_logical_clock)(void);
    /* Of the time that the running copy sleeps now, or else sees go by on a logical clock. */
    mv_passage (*passage)(bool is_asleep);
    /* Safe in a signal handler. The running copy is in the client's code, where nothing may be delivered. */
    bool (*is_in_call)(void);
} mv_signal_client;

/* Set before any copy runs. */
extern const mv_signal_client *mv_the_signal_client;

/* The rest is about the running copy, and may call its handlers. */

bool mv_timers_are_set(void);
/* Whether some timer is set that the copy would notice and outlive. */
bool mv_timers_may_interrupt(void);
/* Brings the timers up to the engine's clock, which it reads if one is set, and delivers what is pending. */
void mv_timers_catch_up(void);
/* For a logical clock: time has passed that it does not show. */
void mv_timers_count(double seconds, mv_passage passage);
/* For a logical clock: how much of a leap it may take. It is held where a long timer is due, until that rings. */
double mv_timers_limit_leap(double seconds);
/* For a logical clock: what it has done since its last read does not count. */
void mv_timers_disregard_clock(void);
/* For a logical clock: the copy has nothing left to wait for but its next timer. */
void mv_timers_skip_ahead(void);

#endif
