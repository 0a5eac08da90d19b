/* A priority queue of alarms, mostly in simulated time. Those for the same time ring in the order in which they were
 * set. */
#ifndef MV_AGENDA_H
#define MV_AGENDA_H

#include "base/alloc.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeroes is one that is not set. */
typedef struct mv_alarm {
    double time;
    uint64_t order;
    int slot; /* 1 + its place in the heap; 0 if it is not there */
    /* Ranks in step set thousands of alarms for one time in a row. Only the first of such a run is in the heap. */
    struct mv_alarm *previous, *next;
} mv_alarm;

typedef struct mv_agenda {
    MV_ARRAY(mv_alarm *) heap;
    mv_alarm *latest; /* to be set, while it still is */
    uint64_t alarms_set;
} mv_agenda;

/* An alarm that is set already is moved. */
void mv_agenda_set(mv_agenda *agenda, mv_alarm *alarm, double time);
void mv_agenda_cancel(mv_agenda *agenda, mv_alarm *alarm);
void mv_agenda_clear(mv_agenda *agenda);

static inline mv_alarm *mv_agenda_first(const mv_agenda *agenda) {
    return agenda->heap.count ? agenda->heap.items[0] : NULL;
}

/* INFINITY if no alarm is set. */
static inline double mv_agenda_next_time(const mv_agenda *agenda) {
    return agenda->heap.count ? agenda->heap.items[0]->time : INFINITY;
}

#endif
