#include "sim/agenda.h"

static bool is_earlier(const mv_alarm *a, const mv_alarm *b) {
    return a->time != b->time ? a->time < b->time : a->order < b->order;
}

static void place(mv_agenda *agenda, int at, mv_alarm *alarm) {
    agenda->heap.items[at] = alarm;
    alarm->slot = at + 1;
}

/* Puts the alarm where it belongs, starting from the free place `at`. */
static void sift(mv_agenda *agenda, int at, mv_alarm *alarm) {
    mv_alarm **heap = agenda->heap.items;
    for (; at > 0 && is_earlier(alarm, heap[(at - 1) / 2]); at = (at - 1) / 2)
        place(agenda, at, heap[(at - 1) / 2]);
    for (int child; (child = 2 * at + 1) < agenda->heap.count; at = child) {
        child += child + 1 < agenda->heap.count && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], alarm))
            break;
        place(agenda, at, heap[child]);
    }
    place(agenda, at, alarm);
}

void mv_agenda_set(mv_agenda *agenda, mv_alarm *alarm, double time) {
    mv_agenda_cancel(agenda, alarm);
    alarm->time = time;
    alarm->order = agenda->alarms_set++;
    if (agenda->latest && agenda->latest->time == time) {
        alarm->previous = agenda->latest;
        agenda->latest->next = alarm;
    } else {
        MV_PUSH(agenda->heap, alarm);
        sift(agenda, agenda->heap.count - 1, alarm);
    }
    agenda->latest = alarm;
}

/* No other alarm was set in the middle of a run, so the next of it fits the place of the first. */
void mv_agenda_cancel(mv_agenda *agenda, mv_alarm *alarm) {
    if (agenda->latest == alarm)
        agenda->latest = alarm->previous;
    if (alarm->next)
        alarm->next->previous = alarm->previous;
    if (alarm->previous) {
        alarm->previous->next = alarm->next;
    } else if (alarm->next) {
        place(agenda, alarm->slot - 1, alarm->next);
    } else if (alarm->slot) {
        mv_alarm *last = agenda->heap.items[--agenda->heap.count];
        if (last != alarm)
            sift(agenda, alarm->slot - 1, last);
    }
    alarm->slot = 0;
    alarm->previous = alarm->next = NULL;
}

void mv_agenda_clear(mv_agenda *agenda) {
    while (agenda->heap.count > 0)
        mv_agenda_cancel(agenda, agenda->heap.items[agenda->heap.count - 1]);
}
