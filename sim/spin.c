#include "sim/spin.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "runtime/ranks.h"

enum { POLLS_A_ROUND = 1 << 20, POLLS_A_RANK = 256, SAMPLES = 64, ROUNDS_IF_REPEATING = 4, ROUNDS_AT_MOST = 100 };

typedef struct watch {
    long round; /* in which the rank last polled */
    int samples;
    uint64_t first_state;
    bool repeats;
} watch;

static struct {
    watch *ranks;
    int count;
    long round_length, round, idle_polls;
} spin;

void mv_spin_start(int ranks) {
    spin.ranks = MV_NEW_ARRAY(watch, ranks);
    spin.count = ranks;
    spin.round_length = MV_MAX((long)POLLS_A_ROUND, (long)ranks * POLLS_A_RANK);
}

void mv_spin_progress(void) {
    spin.idle_polls = 0;
}

long mv_spin_idle_polls(void) {
    return spin.idle_polls;
}

static void sample(watch *rank, const mv_wait *wait, uint64_t clock_reads) {
    if (rank->round != spin.round)
        *rank = (watch){.round = spin.round};
    if (rank->repeats || rank->samples == SAMPLES)
        return;
    uint64_t state = mv_hash_word(mv_poll_fingerprint(wait, NULL), clock_reads);
    if (rank->samples++ == 0)
        rank->first_state = state;
    else
        rank->repeats = state == rank->first_state;
}

static bool is_stuck(long rounds, bool (*is_waiting)(int rank)) {
    for (int id = 0; id < spin.count; id++) {
        const watch *rank = &spin.ranks[id];
        if (!is_waiting(id) && (rank->round != spin.round || (!rank->repeats && rounds < ROUNDS_AT_MOST)))
            return false;
    }
    return true;
}

bool mv_spin_missed(const mv_wait *wait, uint64_t clock_reads, bool (*is_waiting)(int rank)) {
    long rounds = ++spin.idle_polls / spin.round_length;
    if (rounds >= ROUNDS_IF_REPEATING - 1)
        sample(&spin.ranks[mv_self->id], wait, clock_reads);
    if (spin.idle_polls % spin.round_length != 0)
        return false;
    bool stuck = rounds >= ROUNDS_IF_REPEATING && is_stuck(rounds, is_waiting);
    spin.round++;
    return stuck;
}
