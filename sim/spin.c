#include "sim/spin.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "host/heaps.h"
#include "runtime/ranks.h"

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
    HOPELESS_POLLS = 100000000,
};

/* Whether a rank's next few polls bring it back to the state of the first. */
typedef struct sampling {
    int samples;
    uint64_t first_state;
    bool repeats;
} sampling;

typedef struct poller {
    long misses; /* in a row */
    uint64_t changes;
    sampling in_run, in_round;
    long round; /* in which it last polled */
} poller;

static struct {
    poller *ranks;
    int count;
    long round_length, round, idle_polls;
} spin;

void mv_spin_start(int ranks) {
    spin.ranks = MV_NEW_ARRAY(poller, ranks);
    spin.count = ranks;
    spin.round_length = MV_MAX((long)POLLS_A_ROUND, (long)ranks * POLLS_A_RANK);
}

static void sample(sampling *so_far, const mv_wait *wait, uint64_t clock_reads) {
    if (so_far->repeats || so_far->samples == SAMPLES)
        return;
    uint64_t state = mv_hash_word(mv_poll_fingerprint(wait, mv_host_hash_heap), clock_reads);
    if (so_far->samples++ == 0)
        so_far->first_state = state;
    else
        so_far->repeats = state == so_far->first_state;
}

void mv_spin_pause(void) {
    spin.ranks[mv_self->id].misses = 0;
    spin.ranks[mv_self->id].in_run = (sampling){0};
}

mv_pause mv_spin_time_of_miss(const mv_wait *wait, double price) {
    poller *rank = &spin.ranks[mv_self->id];
    if (rank->changes != mv_self->changes)
        mv_spin_pause();
    rank->changes = mv_self->changes;
    double first_step = price > 0 ? MV_MAX(price, SHORTEST_STEP) : POLL_STEP;
    if (++rank->misses <= (price > 0 ? STEADY_IF_IDLE : SINGLE_POLLS))
        return (mv_pause){first_step, .is_firm = price > 0};
    if (rank->misses > STEADY_IF_IDLE + 1 && rank->misses < STEADY_IF_IDLE + POLLS_A_BATCH)
        sample(&rank->in_run, wait, 0);
    long growth = MV_MAX(rank->misses - (rank->in_run.repeats ? STEADY_IF_IDLE : STEADY_IF_WORKING), 0);
    double step = MV_MAX(first_step, MV_MIN(first_step + POLL_STEP * (double)growth / POLLS_A_STEP, LONGEST_STEP));
    return (mv_pause){rank->misses % POLLS_A_BATCH == 0 ? POLLS_A_BATCH * step : 0, .is_firm = false};
}

void mv_spin_progress(void) {
    spin.idle_polls = 0;
}

long mv_spin_idle_polls(void) {
    return spin.idle_polls;
}

static bool all_go_round(bool (*is_waiting)(int rank)) {
    for (int id = 0; id < spin.count; id++) {
        const poller *rank = &spin.ranks[id];
        if (!is_waiting(id) &&
            (rank->round != spin.round || (!rank->in_round.repeats && spin.idle_polls < HOPELESS_POLLS)))
            return false;
    }
    return true;
}

bool mv_spin_is_stuck(const mv_wait *wait, uint64_t clock_reads, bool (*is_waiting)(int rank)) {
    poller *rank = &spin.ranks[mv_self->id];
    long rounds = spin.idle_polls++ / spin.round_length;
    if (rank->round != spin.round)
        rank->in_round = (sampling){0};
    rank->round = spin.round;
    if (rounds > 0 && (rounds & (rounds - 1)) == 0)
        sample(&rank->in_round, wait, clock_reads);
    if (spin.idle_polls % spin.round_length != 0)
        return false;
    bool stuck = rounds > 0 && all_go_round(is_waiting);
    spin.round++;
    return stuck;
}
