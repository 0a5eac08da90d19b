#include "checker/inject/delays.h"

#include "checker/schedule/schedule.h"
#include "checker/spin/memory.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "mpi_model/call.h"

/* A ticket is never 0, even without a node. */
enum { FIRST_TICKET = 1 - MV_NO_NODE };

static mv_decision choose(void) {
    return mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, .signature = mv_run.shape});
}

mv_delay *mv_choose_to_delay(int number, int *ticket) {
    mv_decision made = choose();
    *ticket = made.node + FIRST_TICKET;
    if (!made.branch && !mv_schedule_line(MV_LINE_POSTPONE, mv_self->id, number) &&
        !(mv_run.delays.count == 0 && mv_schedule_says_delay(mv_self->id)))
        return NULL;
    mv_delay *delay = MV_NEW(mv_delay);
    *delay = (mv_delay){mv_self->id, number, *ticket, mv_memory_moment(), .call = mv_self->call->origin};
    MV_PUSH(mv_run.delays, delay);
    return delay;
}

/* A poll that has missed leaves its rank where it was. */
bool mv_choose_to_hasten(mv_delay *delay) {
    if (delay->changes == mv_self->changes)
        return false;
    delay->changes = mv_self->changes;
    mv_decision made = choose();
    MV_PUSH(delay->chances, (mv_chance){made.node, mv_memory_moment()});
    const mv_line *line = mv_schedule_line(MV_LINE_POSTPONE, delay->rank, delay->number);
    return delay->is_hastened = made.branch || (line && line->values.items[0] == delay->chances.count);
}

static void note_candidate(int ticket) {
    for (int i = 0; i < mv_run.overtaken.count; i++)
        if (mv_run.overtaken.items[i] == ticket)
            return;
    if (mv_run.overtaken.count <= MV_MOST_DELAYS)
        MV_PUSH(mv_run.overtaken, ticket);
}

void mv_note_overtaken(int ticket) {
    if (ticket == 0) {
        mv_memory_leaves_order_open();
        return;
    }
    note_candidate(ticket);
    if (mv_run.delays.count == 0)
        mv_add_backtrack_points(ticket - FIRST_TICKET, 1);
}

/* A chance that comes before the rank has done anything else is the branch without the delay. */
void mv_note_too_late(const mv_delay *delay, int moment) {
    int last = delay->chances.count - 1;
    while (last >= 0 && mv_memory_precedes(moment, delay->chances.items[last].event))
        last--;
    if (last >= 0 && delay->chances.items[last].event != delay->event)
        MV_PUSH(mv_run.missed_chances, delay->chances.items[last].node);
}

void mv_find_delays(void) {
    for (int i = 0; i < mv_run.delays.count; i++)
        note_candidate(mv_run.delays.items[i]->ticket);
    if (mv_run.overtaken.count > MV_MOST_DELAYS) {
        mv_memory_leaves_order_open();
        return;
    }
    for (int i = 0; i < mv_run.overtaken.count; i++)
        mv_add_backtrack_points(mv_run.overtaken.items[i] - FIRST_TICKET, 1);
    for (int i = 0; i < mv_run.missed_chances.count; i++)
        mv_add_backtrack_points(mv_run.missed_chances.items[i], 1);
}
