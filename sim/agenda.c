#include "sim/agenda.h"

#include <string.h>

enum { BITS_OF_ENDS = 8 };

static bool is_earlier(const mv_alarm_run *a, const mv_alarm_run *b) {
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

static void place(mv_alarm_run *heap, int at, const mv_alarm_run *run) {
    heap[at] = *run;
    run->first->slot = at + 1;
}

/* Puts the run where it belongs, starting from the free place `at`. */
static inline void sift(mv_agenda *agenda, int at, mv_alarm_run run) {
    mv_alarm_run *heap = agenda->heap.items;
    int count = agenda->heap.count;
    for (; at > 0 && is_earlier(&run, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        place(heap, at, &heap[(at - 1) / 2]);
    for (int child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_earlier(&heap[child + 1], &heap[child]);
        if (!is_earlier(&heap[child], &run))
            break;
        place(heap, at, &heap[child]);
    }
    place(heap, at, &run);
}

/* Only the latest run of a time may grow, so the runs of one time ring one after the other. */
static mv_alarm **end_for(mv_agenda *agenda, double time) {
    uint64_t bits;
    time += 0.0; /* so that -0 is 0 */
    memcpy(&bits, &time, sizeof bits);
    return &agenda->ends[bits * 0x9e3779b97f4a7c15U >> (64 - BITS_OF_ENDS)];
}

static void leave_end(mv_agenda *agenda, const mv_alarm *alarm) {
    mv_alarm **end = end_for(agenda, alarm->time);
    *end = *end == alarm ? alarm->previous : *end;
}

__attribute__((noinline)) static void set_among_others(mv_agenda *agenda, mv_alarm *alarm, double time) {
    if (!agenda->ends)
        agenda->ends = MV_NEW_ARRAY(mv_alarm *, 1 << BITS_OF_ENDS);
    mv_alarm **end = end_for(agenda, time);
    if (alarm->slot && !alarm->next && !(*end && (*end)->time == time))
        leave_end(agenda, alarm); /* it keeps its place in the heap, which is likely to be near the right one */
    else if (mv_alarm_is_set(alarm))
        mv_agenda_cancel(agenda, alarm);
    agenda->loner = NULL;
    alarm->time = time;
    if (*end && (*end)->time == time) {
        alarm->previous = *end;
        (*end)->next = alarm;
    } else {
        mv_alarm_run run = {time, agenda->runs_begun++, alarm};
        if (!alarm->slot)
            MV_PUSH(agenda->heap, run);
        sift(agenda, (alarm->slot ? alarm->slot : agenda->heap.count) - 1, run);
    }
    *end = alarm;
}

/* A small job mostly has one alarm at a time, which is not worth a run that can grow. */
inline void mv_agenda_set(mv_agenda *agenda, mv_alarm *alarm, double time) {
    if (agenda->heap.count > 0 || agenda->heap.capacity == 0) {
        set_among_others(agenda, alarm, time);
        return;
    }
    alarm->time = time;
    alarm->slot = agenda->heap.count = 1;
    agenda->heap.items[0] = (mv_alarm_run){time, agenda->runs_begun++, alarm};
    agenda->loner = alarm;
}

__attribute__((noinline)) static void cancel_among_others(mv_agenda *agenda, mv_alarm *alarm) {
    if (alarm->next)
        alarm->next->previous = alarm->previous;
    else
        leave_end(agenda, alarm);
    if (alarm->previous) {
        alarm->previous->next = alarm->next;
    } else if (alarm->next) {
        agenda->heap.items[alarm->slot - 1].first = alarm->next;
        alarm->next->slot = alarm->slot;
    } else if (alarm->slot <= --agenda->heap.count) {
        sift(agenda, alarm->slot - 1, agenda->heap.items[agenda->heap.count]);
    }
    alarm->slot = 0;
    alarm->previous = alarm->next = NULL;
}

inline void mv_agenda_cancel(mv_agenda *agenda, mv_alarm *alarm) {
    if (agenda->loner == alarm) {
        agenda->loner = NULL;
        alarm->slot = agenda->heap.count = 0;
    } else if (mv_alarm_is_set(alarm)) {
        cancel_among_others(agenda, alarm);
    }
}
