#include "checker/spin/memory.h"

#include "base/hash.h"
#include "checker/explore/choices.h"
#include "checker/report/verdict.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "host/host.h"
#include "host/mappings.h"
#include "runtime/endless.h"

enum { CALLS_A_ROUND = 256, MOST_IDLE_ROUNDS = 4096 };

typedef struct mv_onlooker {
    mv_map known; /* for a moment, 1 if it is past; or else 2 + the latest event for which it was not */
    unsigned calls;
    int calls_since;
    uint64_t idle_turns, turns_since_call;
    bool has_paused;
    mv_trial trial;
    int era; /* of the trial */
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

bool mv_memory_precedes(int moment, int later) {
    return mv_event_precedes(mv_events.events.items[moment].next_of_rank, later);
}

static bool is_before(int moment, uint64_t key, int later) {
    uintptr_t known = (uintptr_t)mv_map_get(&own_onlooker()->known, key), not_yet = 2 + (uintptr_t)later;
    if (known != 1 && known != not_yet) {
        known = mv_memory_precedes(moment, later) ? 1 : not_yet;
        mv_map_put(&own_onlooker()->known, key, (void *)known);
    }
    return known == 1;
}

bool mv_memory_is_past(int moment) {
    int supposed = mv_run.threads[mv_self->id].supposed;
    return is_before(moment, mv_pair_key(0, moment), mv_memory_moment()) ||
           (supposed && is_before(moment, mv_pair_key(supposed, moment), supposed));
}

void mv_memory_leaves_order_open(void) {
    mv_search->totals.bounds |= MV_BOUND_ATOMICS;
}

/* Polls that have come round to one state would not do so now. */
void mv_memory_disturb(mv_rank *rank) {
    mv_call_record *call = mv_run.threads[rank->id].call;
    own_onlooker()->calls = 0;
    mv_run.idle_rounds = 0;
    if (call && call->kind == MV_CYCLING && !call->is_asleep) {
        mv_run.unexplored_polls++;
        mv_end_call(call, -1);
    }
}

static void pause_self(mv_onlooker *self) {
    mv_search->totals.bounds |= MV_BOUND_POLLS;
    self->has_paused = true;
    mv_host_yield();
}

void mv_memory_give_way(void) {
    mv_onlooker *self = own_onlooker();
    if (self->calls_since != mv_memory_moment())
        self->calls = mv_run.idle_rounds = 0;
    self->calls_since = mv_memory_moment();
    if (self->trial.is_open)
        mv_trial_at_miss(&self->trial, &(mv_wait){0}, mv_hash_word(self->idle_turns, mv_hash_shared_memory()));
    if (++self->calls % CALLS_A_ROUND == 0)
        pause_self(self);
}

void mv_memory_idle(bool is_endless) {
    if (!mv_is_sharing() || mv_host_is_visiting())
        return;
    mv_onlooker *self = own_onlooker();
    self->trial.is_endless |= is_endless;
    self->idle_turns++;
    if (is_endless || ++self->turns_since_call % CALLS_A_ROUND == 0)
        pause_self(self);
}

void mv_memory_at_call(void) {
    mv_onlooker *self = mv_run.threads[mv_self->id].onlooker;
    if (!self)
        return;
    self->turns_since_call = 0;
    mv_trial_at_call(&self->trial);
}

void mv_memory_update_era(void) {
    uint64_t hash = mv_hash_word(mv_hash_shared_memory(), mv_pair_key(mv_run.ops.count, mv_world.dead.count));
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        hash += mv_world.ranks[rank].changes;
    mv_run.era += hash != mv_run.era_hash;
    mv_run.era_hash = hash;
}

static bool has_paused(int rank) {
    return mv_run.threads[rank].onlooker && mv_run.threads[rank].onlooker->has_paused;
}

/* After very many rounds: whether to run as many again, with new trials. */
static bool try_again(void) {
    bool has_hope = false;
    mv_memory_update_era();
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        const mv_onlooker *each = mv_run.threads[rank].onlooker;
        has_hope |= has_paused(rank) && (each->era != mv_run.era ||
                                         (!each->trial.is_endless && !mv_run_has_failed() && !mv_choices_starved()));
    }
    for (int rank = 0; has_hope && rank < mv_world.setup.size; rank++) {
        mv_onlooker *each = mv_run.threads[rank].onlooker;
        if (!has_paused(rank))
            continue;
        mv_trial_forget(&each->trial);
        mv_trial_open(&each->trial);
        each->era = mv_run.era;
    }
    return has_hope;
}

bool mv_memory_resume_loops(void) {
    bool any = false;
    if (mv_run.idle_rounds == MOST_IDLE_ROUNDS && !try_again())
        return false;
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        if (has_paused(rank)) {
            mv_run.threads[rank].onlooker->has_paused = false;
            mv_make_runnable(rank);
            any = true;
        }
    }
    mv_run.idle_rounds = mv_run.idle_rounds % MOST_IDLE_ROUNDS + any;
    return any;
}

bool mv_memory_notice_stores(void) {
    int before = mv_run.era;
    mv_memory_update_era();
    return mv_run.era != before && mv_memory_resume_loops();
}

bool mv_memory_report_endless_loop(void) {
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        if (!has_paused(rank))
            continue;
        mv_finding *finding =
            mv_finding_new(MV_UNSUPPORTED, "mpiverse cannot tell whether rank %d ever stops watching a window", rank);
        bool is_in_call = mv_world.ranks[rank].call != NULL;
        mv_finding_at(finding, rank, is_in_call ? "has come a million times to" : "is in a loop after",
                      &mv_world.ranks[rank].last);
        mv_finding_note(finding, "no other rank can change the memory any more");
        mv_verdict_report(finding);
        if (mv_settings.replays && !mv_search->stopped_by) /* it has not shown that all is well */
            mv_search->stopped_by = "length";
        return true;
    }
    return false;
}
