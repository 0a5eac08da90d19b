#include "checker/memory.h"

#include "checker/choices.h"
#include "checker/path.h"
#include "checker/verdict.h"
#include "host/host.h"

enum { CALLS_A_ROUND = 256, MOST_IDLE_ROUNDS = 4096 };

typedef struct mv_onlooker {
    mv_map known; /* for a moment, 1 if it is past; or else 2 + the latest event for which it was not */
    int calls, calls_since;
    bool has_paused;
} mv_onlooker;

static mv_onlooker *own_onlooker(void) {
    mv_thread *thread = &mv_run.threads[mv_self->id];
    if (!thread->onlooker)
        thread->onlooker = MV_NEW(mv_onlooker);
    return thread->onlooker;
}

int mv_memory_moment(void) {
    return mv_run.threads[mv_self->id].last;
}

bool mv_memory_is_past(int moment) {
    uintptr_t known = (uintptr_t)mv_map_get(&own_onlooker()->known, (uint64_t)moment),
              not_yet = 2 + (uintptr_t)mv_memory_moment();
    if (known != 1 && known != not_yet) {
        known = mv_event_precedes(mv_events.events.items[moment].next_of_rank, mv_memory_moment()) ? 1 : not_yet;
        mv_map_put(&own_onlooker()->known, (uint64_t)moment, (void *)known);
    }
    return known == 1;
}

void mv_memory_leaves_order_open(void) {
    mv_search->totals.bounds |= MV_BOUND_ATOMICS;
}

/* Polls that have come round to one state would not do so now. */
void mv_memory_disturb(mv_rank *rank) {
    mv_turn *turn = mv_run.threads[rank->id].turn;
    own_onlooker()->calls = 0;
    mv_run.idle_rounds = 0;
    if (turn && turn->kind == MV_CYCLING && !turn->barred) {
        mv_run.unexplored_polls++;
        mv_end_turn(turn, -1);
    }
}

void mv_memory_give_way(void) {
    mv_onlooker *self = own_onlooker();
    if (self->calls_since != mv_memory_moment())
        self->calls = mv_run.idle_rounds = 0;
    self->calls_since = mv_memory_moment();
    if (++self->calls % CALLS_A_ROUND != 0)
        return;
    mv_search->totals.bounds |= MV_BOUND_POLLS;
    self->has_paused = true;
    mv_host_yield();
}

static bool has_paused(int rank) {
    return mv_run.threads[rank].onlooker && mv_run.threads[rank].onlooker->has_paused;
}

bool mv_memory_resume_loops(void) {
    bool any = false;
    for (int rank = 0; rank < mv_world.setup.size && mv_run.idle_rounds < MOST_IDLE_ROUNDS; rank++) {
        if (has_paused(rank)) {
            mv_run.threads[rank].onlooker->has_paused = false;
            mv_make_runnable(rank);
            any = true;
        }
    }
    mv_run.idle_rounds += any;
    return any;
}

bool mv_memory_report_endless_loop(void) {
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        if (!has_paused(rank))
            continue;
        mv_finding *finding =
            mv_finding_new(MV_UNSUPPORTED, "mpiverse cannot tell whether rank %d ever stops watching a window", rank);
        mv_finding_at(finding, rank, "has come a million times to", &mv_world.ranks[rank].last);
        mv_finding_note(finding, "no other rank can change the memory any more");
        mv_verdict_report(finding);
        return true;
    }
    return false;
}
