#include "checker/graph/happens_before.h"

mv_graph mv_events;

int mv_event_new(void) {
    MV_PUSH(mv_events.events, (mv_event){.first_cause = mv_events.causes.count, .next_of_rank = MV_NEVER});
    return mv_events.events.count - 1;
}

void mv_event_add_cause(int cause) {
    if (cause == MV_NEVER)
        return;
    MV_PUSH(mv_events.causes, cause);
    mv_event *newest = &mv_events.events.items[mv_events.events.count - 1];
    newest->cause_count++;
    newest->time = MV_MAX(newest->time, mv_events.events.items[cause].time);
}

int mv_event_join(int a, int b) {
    if (a == b)
        return a;
    int joined = mv_event_new();
    mv_event_add_cause(a);
    mv_event_add_cause(b);
    return joined;
}

void mv_past_begin(void) {
    mv_events.walks++;
}

bool mv_past_holds(int event) {
    return event != MV_NEVER && mv_events.events.items[event].walk == mv_events.walks;
}

void mv_past_add(int event, int floor) {
    MV_PUSH(mv_events.to_visit, event);
    while (mv_events.to_visit.count > 0) {
        int next = mv_events.to_visit.items[--mv_events.to_visit.count];
        if (next == MV_NEVER || next < floor || mv_past_holds(next))
            continue;
        mv_events.events.items[next].walk = mv_events.walks;
        for (int i = 0; i < mv_events.events.items[next].cause_count; i++)
            MV_PUSH(mv_events.to_visit, mv_causes_of(next)[i]);
    }
}

bool mv_event_precedes(int earlier, int later) {
    if (earlier == MV_NEVER)
        return false;
    mv_past_begin();
    mv_past_add(later, earlier);
    if (!mv_past_holds(earlier))
        mv_events.unordered = (__typeof__(mv_events.unordered)){earlier, later, mv_events.events.count};
    return mv_past_holds(earlier);
}

void mv_causal_futures_begin(mv_causal_futures *futures) {
    futures->next_root = 0;
    futures->reached = futures->roots[0];
}

bool mv_causal_futures_hold(mv_causal_futures *futures, int root_index, int event) {
    mv_event *events = mv_events.events.items;
    if (event < futures->roots[root_index])
        return false;
    for (; futures->reached <= event; futures->reached++) {
        const int *causes = mv_causes_of(futures->reached);
        uint64_t roots = 0;
        for (int i = 0; i < events[futures->reached].cause_count && !events[futures->reached].has_other_causes; i++)
            roots |= causes[i] >= futures->roots[0] ? events[causes[i]].roots : 0;
        while (futures->next_root < futures->root_count && futures->roots[futures->next_root] == futures->reached)
            roots |= (uint64_t)1 << futures->next_root++;
        events[futures->reached].roots = roots;
    }
    return events[event].roots >> root_index & 1;
}
