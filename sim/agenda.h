/* A priority queue of alarms, mostly in simulated time. Those for the same time ring in the order in which they were
 * set. Ranks in step set thousands of alarms for a few times, so those of one time are chained into a run, of which
 * only the first is in the heap. */
#ifndef MV_AGENDA_H
#define MV_AGENDA_H

#include "base/alloc.h"
#include "base/prefetch.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeroes is one that is not set. */
typedef struct mv_alarm {
    double time;
    struct mv_alarm *previous, *next; /* in its run */
    int slot;                         /* 1 + its place in the heap; 0 if it is not there */
} mv_alarm;

typedef struct mv_alarm_run {
    double time;
    uint64_t order;
    mv_alarm *first;
} mv_alarm_run;

typedef struct mv_agenda {
    MV_ARRAY(mv_alarm_run) heap;
    uint64_t runs_begun;
    mv_alarm *loner; /* NULL, or the only one, which is not among the ends */
    mv_alarm **ends; /* by a hash of their time, the last alarms of the runs that may grow */
} mv_agenda;

/* An alarm that is set already is moved. */
void mv_agenda_set(mv_agenda *agenda, mv_alarm *alarm, double time);
void mv_agenda_cancel(mv_agenda *agenda, mv_alarm *alarm);

static inline bool mv_alarm_is_set(const mv_alarm *alarm) {
    return alarm->slot || alarm->previous;
}

static inline mv_alarm *mv_agenda_first(const mv_agenda *agenda) {
    return agenda->heap.count ? agenda->heap.items[0].first : NULL;
}

/* Fetches into the cache the record of the alarm after the first, which lies `offset` bytes into it. */
static inline void mv_agenda_warm(const mv_agenda *agenda, size_t offset, size_t bytes) {
    const mv_alarm *first = mv_agenda_first(agenda);
    if (first && first->next)
        mv_prefetch((const char *)first->next - offset, bytes);
}

/* INFINITY if no alarm is set. */
static inline double mv_agenda_next_time(const mv_agenda *agenda) {
    return agenda->heap.count ? agenda->heap.items[0].time : INFINITY;
}

#endif
