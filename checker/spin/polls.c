#include "checker/spin/polls.h"

#include "base/hash.h"
#include "checker/explore/choices.h"
#include "checker/local/attempt.h"
#include "checker/report/output.h"
#include "checker/report/verdict.h"
#include "checker/settings.h"
#include "checker/spin/first_poll.h"
#include "checker/spin/memory.h"
#include "checker/spin/retries.h"
#include "checker/spin/rounds.h"
#include "checker/spin/script_loops.h"
#include "checker/state.h"
#include "checker/strategy/strategies.h"
#include "host/heaps.h"
#include "host/mappings.h"
#include "host/signal_points.h"
#include "mpi_model/call.h"
#include "runtime/doubling.h"
#include "runtime/endless.h"
#include "runtime/ranks.h"

enum {
    CHOICES_A_RUN = 2,  /* without another MPI call between them */
    CHOICES_A_SITE = 8, /* with others between them */
    STATES_A_RUN = 8,
    ROUNDS_BEFORE_STATES = 4, /* most waits are shorter, and a state is costly to hash */
    LONE_MISSES_WITH_STATE = 32,
    CAP = 1000,
    /* A loop that changes its state, and could have ended early, triples the search, and a race doubles it. With so
     * many of either it cannot finish. So once polls have cost so much, in states or MiB hashed, the rest of the
     * execution takes the default schedule. */
    MOST_CHANGING_LOOPS = 16,
    MOST_COST = 4096,
    COST_OF_A_CAPPED_LOOP = 8,
    MANY_MISSES = 1 << 25,
};
#define TICK 1e-6
#define LONGEST_STEP 3600.0

/* The polls that one place in the program makes for one thing, since it last got it. */
typedef struct site {
    long misses, misses_in_run;
    long lone_misses; /* each the first of its run, since the rank's latest cycle */
    uint64_t cycles;  /* of the rank, before those */
    bool is_tallied;
    long misses_in_lull;
    int lull;       /* the era of the rounds that those are of */
    long allowance; /* further misses, once it is capped */
    uint64_t changes;
    int era; /* in which it was last capped, and nothing could answer it */
    double step;
} site;

typedef struct mv_poller {
    mv_map sites;
    site *capped;
    /* The latest misses, with nothing between them that changes the rank's state for certain. */
    MV_ARRAY(mv_call_record *) misses;
    mv_map by_state; /* 1 + an index into those */
    uint64_t changes, clock_reads, reads_at_miss;
    double read_step, slept;
    /* Hashes: of shared memory during those misses; of the rank in its latest cycle, and in one that a store has ended.
     */
    uint64_t shared, cycle, broken_cycle;
    uint64_t cycles;
    uint64_t wakings; /* by such stores */
    mv_trial trial;
    int era; /* of the trial */
    uint64_t reads_at_release;
    mv_registers at_poll;
} mv_poller;

/* Of the exhaustive search. */
static struct {
    int early_successes, changing_loops;
    size_t cost;
    bool has_deepened; /* one of the former came after more misses than are tried in every loop */
} tally;

void mv_polls_begin(void) {
    tally = (typeof(tally)){0};
    mv_rounds_begin();
    mv_retries_begin();
    mv_script_loops_begin();
}

static mv_poller *own_poller(void) {
    mv_thread *thread = mv_own_thread();
    if (!thread->poller)
        thread->poller = MV_NEW(mv_poller);
    return thread->poller;
}

static uint64_t key_of(const mv_wait *wait) {
    uint64_t key = mv_hash_word(mv_origin_place(&mv_self->call->origin), (uintptr_t)wait->inbox);
    for (int i = 0; i < wait->count; i++)
        key =
            mv_hash_word(key, (uintptr_t)(wait->operations[i]->note ? wait->operations[i]->note : wait->operations[i]));
    return mv_hash_word(key, mv_pattern_key(wait->pattern));
}

static site *site_of(const mv_wait *wait) {
    uint64_t key = key_of(wait);
    site *found = mv_map_get(&own_poller()->sites, key);
    if (!found) {
        found = mv_copy(&(site){.step = TICK}, sizeof *found);
        mv_map_put(&own_poller()->sites, key, found);
    }
    uint64_t changes = mv_self->changes + own_poller()->wakings;
    if (found->changes != changes)
        found->misses_in_run = found->misses_in_lull = 0;
    if (found->lull != mv_rounds.era)
        found->misses_in_lull = 0;
    found->lull = mv_rounds.era;
    found->changes = changes;
    return found;
}

static void forget_misses(mv_poller *poller) {
    poller->misses.count = 0;
    mv_map_clear(&poller->by_state);
}

static void make_cycle(mv_call_record *call, mv_call_record *const *misses, int count) {
    call->kind = MV_CYCLING;
    call->wait_count = count;
    call->waits = MV_NEW_ARRAY(mv_wait_record *, count);
    for (int i = 0; i < count; i++) {
        call->waits[i] = misses[i]->only;
        misses[i]->in_cycle = true;
        mv_run.unexplored_polls -= misses[i]->unexplored;
        if (i > 0 && call->only->rule != MV_PROBE && misses[i]->only->rule == MV_PROBE)
            MV_PUSH(mv_run.probes, call);
    }
}

static uint64_t hash_heap_and_output(uint64_t hash) {
    return mv_hash_word(mv_hash_own_mappings(mv_host_hash_heap(hash)), mv_output_position());
}

/* True if the call closes a cycle. */
static bool remember_state(mv_poller *poller, mv_call_record *call, const mv_wait *wait) {
    uint64_t shared = mv_hash_shared_memory();
    if (poller->changes != mv_self->changes || poller->reads_at_miss != poller->clock_reads || poller->shared != shared)
        forget_misses(poller);
    poller->shared = shared;
    poller->changes = mv_self->changes;
    poller->reads_at_miss = poller->clock_reads;
    mv_first_poll_note_site();
    uint64_t state = mv_hash_word(mv_poll_fingerprint(wait, hash_heap_and_output), key_of(wait));
    int first = (int)(uintptr_t)mv_map_get(&poller->by_state, state) - 1;
    if (first >= 0) {
        make_cycle(call, poller->misses.items + first, poller->misses.count - first);
        mv_run.unexplored_polls -= state == poller->broken_cycle;
        poller->broken_cycle = 0;
        poller->cycle = state;
        poller->cycles++;
        mv_script_loop_waits();
        if (!mv_attempt_merges())
            mv_first_poll_note_cycle(poller->misses.items, first, call);
        forget_misses(poller);
        return true;
    }
    MV_PUSH(poller->misses, call);
    mv_map_put(&poller->by_state, state, (void *)(uintptr_t)poller->misses.count);
    return false;
}

bool mv_poll_finds_again(mv_wait *wait) {
    const mv_mailbox *mailbox = wait->rule == MV_PROBE && !wait->claims ? wait->inbox->note : NULL;
    const mv_op_record *seen = mailbox ? mv_map_get(&mailbox->last_seen, mv_pattern_key(wait->pattern)) : NULL;
    bool may_change = wait->pattern.source == MPI_ANY_SOURCE; /* another sender's may come first next time */
    if (!seen || seen->resolved != MV_NEVER || (may_change && seen->sightings < CHOICES_A_RUN) ||
        mv_inbox_expects(wait->inbox, seen->envelope))
        return false;
    mv_run.unexplored_polls += may_change;
    wait->found = seen->message;
    wait->found_again = true;
    return true;
}

static uint64_t state_of(const mv_wait *wait) {
    mv_entry_registers = own_poller()->at_poll;
    uint64_t outside = mv_hash_word(mv_hash_shared_memory(), own_poller()->clock_reads);
    return mv_hash_word(mv_poll_fingerprint(wait, hash_heap_and_output), outside);
}

bool mv_poll_is_nothing_new(const mv_wait *wait) {
    own_poller()->at_poll = mv_entry_registers;
    return mv_retry_was_in_vain(wait, key_of, state_of);
}

static bool has_run_out(const mv_poller *poller, const site *place) {
    return place->misses >= CAP && (place->allowance == 0 || poller->trial.is_endless);
}

static mv_call_record *cap(mv_poller *poller, site *place, mv_call_record *call) {
    call->kind = MV_CAPPED;
    call->interrupted = place->misses_in_run < CAP;
    poller->capped = place;
    forget_misses(poller);
    return call;
}

static bool hurries(const site *place, const mv_wait *wait) {
    return mv_the_strategy->hurries && wait->done == 0 && place->misses_in_run == 0 &&
           mv_choose((mv_choice){.kind = MV_CHOICE_HURRY, .alternatives = 2}).branch != 0;
}

static mv_call_record *begin_by_waiting(mv_poller *poller, site *place, const mv_wait *wait, int number) {
    bool is_late = place->misses_in_lull >= CAP;
    mv_rounds.has_polled = true;
    if (mv_retry_must_miss() || (is_late && !has_run_out(poller, place)) || hurries(place, wait)) {
        forget_misses(poller);
        return NULL;
    }
    mv_call_record *call = mv_trace_wait(MV_INSISTING, wait, number);
    if (is_late)
        return cap(poller, place, call);
    if (place->misses_in_run >= ROUNDS_BEFORE_STATES && place->misses_in_run < STATES_A_RUN)
        remember_state(poller, call, wait);
    else
        forget_misses(poller);
    return call;
}

static void tally_loop(site *place, bool is_changing, size_t cost) {
    tally.changing_loops += is_changing && !place->is_tallied;
    place->is_tallied |= is_changing;
    tally.cost += cost;
    if ((tally.changing_loops <= MOST_CHANGING_LOOPS && !mv_search->at->has_many_races) || tally.cost <= MOST_COST ||
        mv_settings.replays)
        return;
    mv_rounds.polls_wait = true;
    mv_search->totals.bounds |= MV_BOUND_POLLS;
}

/* A loop that makes other calls in every lap never comes back to a state. If it stops that, the second lap shows it. */
static bool is_worth_a_state(const mv_poller *poller, site *place) {
    if (place->misses_in_run > 0 || place->cycles != poller->cycles)
        place->lone_misses = 0;
    place->cycles = poller->cycles;
    return place->misses_in_run < STATES_A_RUN && place->lone_misses++ < LONE_MISSES_WITH_STATE;
}

/* Where states merge, any poll may succeed whose loop can still be seen to be a wait. */
static bool may_always_succeed(const site *place) {
    return mv_attempt_merges() ? place->misses_in_run < STATES_A_RUN && place->misses < LONE_MISSES_WITH_STATE
                               : place->misses_in_run < CHOICES_A_RUN && place->misses < CHOICES_A_SITE;
}

/* Success after more misses comes after one other early success at most, and is the last in its execution. So it adds
 * to the search, and does not multiply it. */
static mv_call_record *begin_by_missing(mv_poller *poller, site *place, const mv_wait *wait, int number) {
    mv_script_loop loop = mv_script_loop_of(place, place->misses_in_run);
    bool is_soon = may_always_succeed(place), is_early = is_soon && loop != MV_HAS_WAITED;
    bool is_choice = !tally.has_deepened && mv_script_loop_may_end(loop, tally.early_successes) &&
                     (is_soon || (tally.early_successes < 2 && mv_is_tried_after(place->misses)));
    bool has_state = is_worth_a_state(poller, place);
    mv_call_record *call = has_state || is_choice ? mv_trace_wait(MV_POLLING, wait, number) : NULL;
    if (!has_state)
        forget_misses(poller);
    else if (remember_state(poller, call, wait))
        return call;
    if (is_choice && !mv_choose_to_miss(call, !is_early)) {
        tally.early_successes++;
        tally.has_deepened |= !is_early;
        call->kind = MV_INSISTING;
        mv_first_poll_note_success(call);
        forget_misses(poller);
        return call;
    }
    if (has_run_out(poller, place))
        return cap(poller, place, call ? call : mv_trace_wait(MV_CAPPED, wait, number));
    bool is_changing = MV_MAX(place->misses_in_run, place->lone_misses) > STATES_A_RUN && wait->done > 0;
    tally_loop(place, is_changing && wait->done == wait->count,
               has_state ? 1 + (mv_heaps_bytes(mv_self->id) >> 20) : 0);
    mv_run.unexplored_polls += !is_choice;
    if (call) {
        call->unexplored = !is_choice;
        mv_trace_answer(call, -1);
    }
    return NULL;
}

mv_call_record *mv_poll_begin(const mv_wait *wait, int number) {
    return (mv_rounds.polls_wait ? begin_by_waiting : begin_by_missing)(own_poller(), site_of(wait), wait, number);
}

/* No rank finds that something has happened before what caused it. */
static double advance_clock(double seconds) {
    mv_thread *thread = &mv_run.threads[mv_self->id];
    return thread->clock = MV_MAX(thread->clock, mv_events.events.items[thread->last].time) + seconds;
}

/* A poll misses here even if it could succeed, which a trial must not count on. */
static void try_miss(mv_poller *poller, const site *place, const mv_wait *wait) {
    if (place->era != poller->era)
        mv_trial_forget(&poller->trial);
    else if (poller->trial.is_open)
        mv_trial_at_miss(&poller->trial, wait, mv_hash_word(poller->clock_reads, mv_hash_shared_memory()));
}

/* Then the rank has not gone on from the state that was hashed. */
static bool was_changed_in_miss(const mv_poller *poller) {
    return poller->misses.count > 0 &&
           (poller->misses.items[poller->misses.count - 1]->is_disturbed || poller->shared != mv_hash_shared_memory());
}

void mv_poll_missed(const mv_wait *wait) {
    site *place = site_of(wait);
    mv_poller *poller = own_poller();
    mv_retry_missed(wait, key_of, state_of);
    if (mv_rounds.polls_wait && was_changed_in_miss(poller))
        forget_misses(poller);
    if (poller->trial.is_open || poller->trial.misses > 0)
        try_miss(poller, place, wait);
    place->misses++;
    place->misses_in_run++;
    place->misses_in_lull++;
    place->allowance -= place->allowance > 0;
    double step = mv_timers_limit_leap(place->step);
    advance_clock(step);
    place->step = MV_MIN(step * 1.05, LONGEST_STEP);
}

void mv_poll_succeeded(const mv_wait *wait) {
    uint64_t key = key_of(wait);
    site *place = mv_map_get(&own_poller()->sites, key);
    if (place && place->misses >= CAP)
        tally_loop(place, true, COST_OF_A_CAPPED_LOOP);
    mv_trial_forget(&own_poller()->trial);
    mv_free(place);
    mv_map_remove(&own_poller()->sites, key);
}

void mv_poll_at_call(void) {
    mv_poller *poller = mv_own_thread()->poller;
    if (poller)
        mv_trial_at_call(&poller->trial);
}

/* That a cycle's polls could have succeeded first is not explored, unless the rank comes back to the same cycle. */
void mv_poll_break_loop(const mv_thread *thread) {
    if (thread->call->kind == MV_CYCLING) {
        thread->poller->wakings++;
        thread->poller->broken_cycle = thread->poller->cycle;
        mv_run.unexplored_polls++;
    }
    mv_trial_forget(&thread->poller->trial);
    mv_end_call(thread->call, -1);
}

bool mv_poll_notice_stores(void) {
    bool any = false, is_hashed = false;
    uint64_t shared = 0;
    for (int rank = 0; mv_is_sharing() && rank < mv_world.setup.size; rank++) {
        const mv_thread *thread = &mv_run.threads[rank];
        if (!thread->call || thread->call->kind != MV_CYCLING || thread->call->is_asleep)
            continue;
        shared = is_hashed ? shared : mv_hash_shared_memory();
        is_hashed = true;
        if (thread->poller->shared == shared)
            continue;
        mv_poll_break_loop(thread);
        any = true;
    }
    return any;
}

static bool is_capped(const mv_thread *thread) {
    return thread->call && thread->call->kind == MV_CAPPED && !thread->call->is_asleep;
}

static bool may_end(const mv_thread *thread) {
    return is_capped(thread) && !(thread->poller->trial.is_endless && thread->poller->era == mv_run.era);
}

/* Misses in a loop that reads the clock have let years pass. Such a loop is not waited for in an execution that could
 * only count if it ended, nor is any after a rank has failed. */
static bool is_past_hope(void) {
    long misses = 0;
    bool all_read_clocks = true;
    MV_EACH_THREAD (thread) {
        if (!may_end(thread))
            continue;
        misses += thread->poller->capped->misses_in_run;
        all_read_clocks &= thread->poller->clock_reads > thread->poller->reads_at_release;
    }
    return misses >= MV_MOST_IDLE_POLLS ||
           (misses >= MANY_MISSES && (mv_run_has_failed() || (all_read_clocks && mv_choices_starved())));
}

/* The one that has missed least goes first, so that none keeps the others from giving up. */
bool mv_poll_release_capped(void) {
    mv_thread *best = NULL;
    int first = 0;
    while (first < mv_thread_count() && !is_capped(mv_thread_at(first)))
        first++;
    if (first == mv_thread_count())
        return false;
    mv_memory_update_era();
    MV_EACH_THREAD (thread)
        if (may_end(thread) && (!best || thread->poller->capped->misses < best->poller->capped->misses))
            best = thread;
    if (!best || is_past_hope())
        return false;
    mv_poller *poller = best->poller;
    site *place = poller->capped;
    if (poller->era != mv_run.era)
        mv_trial_forget(&poller->trial);
    if (!best->call->interrupted && !poller->trial.is_open)
        mv_trial_open(&poller->trial);
    place->era = poller->era = mv_run.era;
    poller->reads_at_release = poller->clock_reads;
    place->allowance = best->call->interrupted ? 0 : MV_MIN(place->misses_in_run, MANY_MISSES);
    mv_end_call(best->call, -1);
    return true;
}

bool mv_poll_report_long_loop(void) {
    MV_EACH_THREAD (thread) {
        if (may_end(thread) && !mv_run_has_failed()) {
            mv_verdict_report(mv_finding_of_long_loop(&mv_world.ranks[mv_rank_of_thread(thread)]));
            mv_search->stopped_by = mv_search->stopped_by ? mv_search->stopped_by : "length";
            return true;
        }
    }
    return false;
}

void mv_poll_note_clock_read(void) {
    own_poller()->clock_reads++;
}

/* Steps grow while the rank only reads the clock, so that a spin on it ends. */
double mv_logical_clock(void) {
    mv_memory_idle(false);
    mv_poller *poller = own_poller();
    mv_thread *thread = &mv_run.threads[mv_self->id];
    bool spins = poller->clock_reads++ > 0 && thread->changes_at_clock == mv_self->changes;
    thread->changes_at_clock = mv_self->changes;
    double step = spins ? MV_MIN(MV_MAX(poller->read_step * 1.001, TICK), LONGEST_STEP) : TICK;
    poller->read_step = mv_timers_limit_leap(step);
    return advance_clock(poller->read_step + mv_doubling_at_clock(poller->slept));
}

void mv_logical_sleep(double seconds) {
    if (mv_own_thread()->poller)
        own_poller()->slept += seconds;
    advance_clock(seconds);
    mv_memory_idle(false);
}
