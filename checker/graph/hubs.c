#include "checker/graph/hubs.h"

#include "base/alloc.h"
#include "checker/graph/happens_before.h"

enum { STEPS_BACK = 6, PASSES_OF_A_HUB = 4 };

typedef struct standing {
    int first_hub : 28; /* that it is or precedes; or 0 */
    int passes : 4;
} standing;

static struct {
    MV_ARRAY(standing) of_events;
    MV_ARRAY(int) events; /* of the hubs */
    MV_ARRAY(int) reached;
    long credit;
} hubs;

void mv_hubs_begin(void) {
    hubs = (__typeof__(hubs)){0};
}

void mv_hubs_earn(long events) {
    hubs.credit += events;
}

bool mv_hub_follows(int hub, int event) {
    int first = event < hubs.of_events.count ? hubs.of_events.items[event].first_hub : 0;
    return first > 0 && first <= hub;
}

static void reach(int event) {
    hubs.of_events.items[event].first_hub = hubs.events.count + 1;
    MV_PUSH(hubs.reached, event);
}

/* It fails unless the event follows the latest hub. */
static void try_hub(int event) {
    int latest = hubs.events.count > 0 ? hubs.events.items[hubs.events.count - 1] : -1;
    bool follows_latest = latest < 0;
    if (event < latest || hubs.credit < 0)
        return;
    hubs.reached.count = 0;
    reach(event);
    for (int i = 0; i < hubs.reached.count; i++) {
        int each = hubs.reached.items[i];
        const int *cause = mv_causes_of(each), *end = cause + mv_events.events.items[each].cause_count;
        for (; cause < end; cause++) {
            follows_latest |= *cause == latest;
            if (*cause >= 0 && !hubs.of_events.items[*cause].first_hub)
                reach(*cause);
        }
    }
    if (follows_latest) {
        MV_PUSH(hubs.events, event);
        return;
    }
    hubs.credit -= hubs.reached.count;
    for (int i = 0; i < hubs.reached.count; i++)
        hubs.of_events.items[hubs.reached.items[i]].first_hub = 0;
}

static int newest_cause_of(int event) {
    int newest = -1;
    for (int i = 0; i < mv_events.events.items[event].cause_count; i++)
        newest = MV_MAX(newest, mv_causes_of(event)[i]);
    return newest;
}

int mv_hub_before(int event) {
    while (hubs.of_events.count < mv_events.events.count)
        MV_PUSH(hubs.of_events, (standing){0});
    for (int steps = 0; steps < STEPS_BACK && (event = newest_cause_of(event)) >= 0; steps++) {
        standing *own = &hubs.of_events.items[event];
        if (!own->first_hub && own->passes < PASSES_OF_A_HUB && ++own->passes == PASSES_OF_A_HUB)
            try_hub(event);
        if (own->first_hub)
            return hubs.events.items[own->first_hub - 1] == event ? own->first_hub : 0;
    }
    return 0;
}
