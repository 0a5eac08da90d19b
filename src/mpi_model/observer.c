#include "mpi_model/observer.h"

#include <string.h>

enum { MOST_LISTENERS = 15 }; /* of one event */

typedef void (*any_event)(void);

mv_observer mv_listeners[MOST_LISTENERS + 1];
static unsigned char counts[sizeof(mv_observer) / sizeof(any_event)];

/* An mv_observer has only pointers to functions, so one loop serves all events. */
static any_event event_at(const mv_observer *observer, size_t offset) {
    any_event event;
    memcpy(&event, (const char *)observer + offset, sizeof event);
    return event;
}

void mv_observe(const mv_observer *observer) {
    for (size_t offset = 0; offset < sizeof *observer; offset += sizeof(any_event)) {
        if (!event_at(observer, offset))
            continue;
        mv_observer *place = &mv_listeners[counts[offset / sizeof(any_event)]++];
        if (place == mv_listeners + MOST_LISTENERS)
            mv_die("more than %d observers listen to one event", MOST_LISTENERS);
        memcpy((char *)place + offset, (const char *)observer + offset, sizeof(any_event));
    }
    if (observer->attached)
        observer->attached();
}

void mv_observers_clear(void) {
    memset(mv_listeners, 0, sizeof mv_listeners);
    memset(counts, 0, sizeof counts);
}
