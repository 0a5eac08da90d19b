#include "sim/spin.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "host/heaps.h"
#include "host/mappings.h"
#include "runtime/endless.h"
#include "runtime/ranks.h"
#include "sim/actors.h"

#define POLL_STEP 1e-7
#define SHORTEST_STEP 1e-9
#define LONGEST_STEP 1e-4

enum {
    SINGLE_POLLS = 64,
    POLLS_A_BATCH = 128,
    STEADY_IF_IDLE = 4096, /* misses before the step grows */
    STEADY_IF_WORKING = 1 << 22,
    POLLS_A_STEP = 16,
    SAMPLES = 8,
    POLLS_A_ROUND = 1 << 15,
    POLLS_A_RANK = 4 * POLLS_A_BATCH,
    COMPARISONS_A_RANK = 8,
};

/* Whether a rank's next few polls seem to bring it back to the state of the first. That only bears on their price. */
typedef struct sampling {
    int samples;
    uint64_t first_state;
    bool repeats;
} sampling;

typedef struct mv_sim_poller {
    long misses; /* in a row */
    uint64_t changes;
    sampling in_run;
    mv_trial trial;
    long round, era; /* in which it last polled */
} poller;

static struct {
    long round, idle_polls;
    long era;       /* ends with any progress */
    bool is_trying; /* the trials are of this era, and shared memory has stayed as it was when they were opened */
    uint64_t shared;
    long comparisons;
    const poller *latest;
} spin;

static poller *poller_of(mv_actor *actor) {
    if (!actor->poller)
        actor->poller = MV_NEW(poller);
    return actor->poller;
}

static poller *own_poller(void) {
    return poller_of(mv_actor_self());
}

void mv_spin_start(void) {
    spin.era = 1;
}

static void sample(sampling *so_far, const mv_wait *wait) {
    if (so_far->repeats || so_far->samples == SAMPLES)
        return;
    uint64_t state = mv_poll_fingerprint(wait, mv_host_hash_heap);
    if (so_far->samples++ == 0)
        so_far->first_state = state;
    else
        so_far->repeats = state == so_far->first_state;
}

void mv_spin_pause(void) {
    own_poller()->misses = 0;
    own_poller()->in_run = (sampling){0};
}

mv_pause mv_spin_time_of_miss(const mv_wait *wait, double price) {
    poller *rank = own_poller();
    if (rank->changes != mv_self->changes)
        mv_spin_pause();
    rank->changes = mv_self->changes;
    double first_step = price > 0 ? MV_MAX(price, SHORTEST_STEP) : POLL_STEP;
    if (++rank->misses <= (price > 0 ? STEADY_IF_IDLE : SINGLE_POLLS))
        return (mv_pause){first_step, .is_firm = price > 0};
    if (rank->misses > STEADY_IF_IDLE + 1 && rank->misses < STEADY_IF_IDLE + POLLS_A_BATCH)
        sample(&rank->in_run, wait);
    long growth = MV_MAX(rank->misses - (rank->in_run.repeats ? STEADY_IF_IDLE : STEADY_IF_WORKING), 0);
    double step = MV_MAX(first_step, MV_MIN(first_step + POLL_STEP * (double)growth / POLLS_A_STEP, LONGEST_STEP));
    return (mv_pause){rank->misses % POLLS_A_BATCH == 0 ? POLLS_A_BATCH * step : 0, .is_firm = false};
}

void mv_spin_progress(void) {
    spin.idle_polls = 0;
    spin.era++;
    spin.is_trying = false;
}

long mv_spin_idle_polls(void) {
    return spin.idle_polls;
}

void mv_spin_at_call(void) {
    mv_trial_at_call(&own_poller()->trial);
}

static void open_trials(void) {
    spin.is_trying = false;
    MV_EACH_ACTOR (each)
        if (!mv_actor_is_waiting(each) && poller_of(each)->era != spin.era)
            return;
    MV_EACH_ACTOR (each)
        mv_trial_open(&poller_of(each)->trial);
    spin.is_trying = true;
    spin.shared = mv_hash_shared_memory();
    spin.comparisons = 0;
}

/* Ranks that take turns through shared memory may each be going round while it waits for the other. */
static void try_poll(poller *rank, const mv_wait *wait, uint64_t clock_reads) {
    if (rank != spin.latest && spin.comparisons++ < (long)COMPARISONS_A_RANK * mv_world.setup.size)
        spin.is_trying = mv_hash_shared_memory() == spin.shared;
    spin.latest = rank;
    if (!wait)
        rank->trial.is_endless = true;
    else if (rank->trial.is_open)
        mv_trial_at_miss(&rank->trial, wait, mv_hash_word(clock_reads, mv_hash_shared_memory()));
}

/* A thread's trial holds only while it stays in its loop, which another may have ended. */
static mv_outlook judge_round(void) {
    bool are_endless = spin.is_trying, all_poll = true;
    for (mv_actor *each = mv_actors.all; each && (are_endless || all_poll); each = mv_actor_after(each)) {
        bool has_polled = poller_of(each)->round == spin.round;
        are_endless &= mv_actor_is_waiting(each) || (each->poller->trial.is_endless && (has_polled || !each->thread));
        all_poll &= mv_actor_is_waiting(each) || has_polled;
    }
    if (are_endless && mv_hash_shared_memory() == spin.shared)
        return MV_STUCK;
    return all_poll && spin.idle_polls >= MV_MOST_IDLE_POLLS ? MV_UNCLEAR : MV_HOPEFUL;
}

mv_outlook mv_spin_outlook(const mv_wait *wait, uint64_t clock_reads) {
    poller *rank = own_poller();
    if (rank->era != spin.era && (rank->trial.is_open || rank->trial.misses > 0))
        mv_trial_forget(&rank->trial);
    rank->era = spin.era;
    rank->round = spin.round;
    if (spin.is_trying)
        try_poll(rank, wait, clock_reads);
    long round_length = MV_MAX((long)POLLS_A_ROUND, (long)mv_world.setup.size * POLLS_A_RANK);
    if (++spin.idle_polls % round_length != 0)
        return MV_HOPEFUL;
    mv_outlook outlook = judge_round();
    long rounds = spin.idle_polls / round_length;
    if (outlook == MV_HOPEFUL && (rounds & (rounds - 1)) == 0)
        open_trials();
    spin.round++;
    return outlook;
}

const mv_rank *mv_spin_unproved_rank(void) {
    MV_EACH_ACTOR (each)
        if (!mv_actor_is_waiting(each) && !poller_of(each)->trial.is_endless)
            return each->rank;
    return mv_self;
}
