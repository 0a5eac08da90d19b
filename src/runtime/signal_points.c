/* A simulated clock is read after each call, and that is all.
 *
 * A logical clock takes growing steps in loops, and messages carry those to other ranks, so it would set off any
 * watchdog. Timers therefore count what a rank does, at about the price that it has on a real machine. A rank that
 * polls has to wait for the other ranks long before PATIENCE, so until then its polls are the checker's doing, and
 * free. */
#include "runtime/signal_points.h"

#include "base/hash.h"
#include "host/heaps.h"
#include "host/host.h"
#include "host/registers.h"
#include "host/signal_points.h"
#include "mpi_model/call.h"
#include "mpi_model/driver.h"

#define COST_OF_A_CALL 1e-5
#define COST_OF_A_POLL 1e-6
#define HURRIED_POLL 1e-4

enum { PATIENCE = 8192, FIRST_SAMPLE = 2048, SAMPLES = 16, POLLS_A_READ = 64 };

/* Of a rank, since its last call that has changed anything. */
typedef struct poll_run {
    uint64_t changes;
    long polls, polls_at_move;
    uint64_t moves_seen;
    uint64_t sampled_state, fingerprints;
    bool repeats, sleeps;
} poll_run;

static struct {
    poll_run *runs;
    uint64_t moves; /* the calls of ranks that do more than wait */
} points;

static poll_run *own_run(void) {
    poll_run *run = &points.runs[mv_self->id];
    if (run->changes != mv_self->changes)
        *run = (poll_run){.changes = mv_self->changes};
    return run;
}

static bool has_logical_clock(void) {
    return mv_the_driver.has_logical_clock;
}

static bool is_in_call(void) {
    return !mv_self || mv_self->call;
}

/* Ranks that poll take turns of doubling length, so any that could move has had one by then. */
static bool is_at_standstill(const poll_run *run) {
    return run->polls >= 4 * run->polls_at_move + PATIENCE;
}

static mv_passage passage(bool is_asleep) {
    poll_run *run = own_run();
    if (!is_asleep)
        return run->polls > 0 ? MV_IN_POLLS : MV_IN_SPIN;
    run->sleeps |= run->polls > 0;
    return run->polls <= 1 || is_at_standstill(run) ? MV_SURELY : MV_IN_POLLS;
}

/* The driver's own looks at the state would not do, since a replay takes none. */
static void sample(poll_run *run) {
    uint64_t state = mv_host_hash_heap(mv_host_fingerprint(NULL));
    if (run->polls == FIRST_SAMPLE)
        run->sampled_state = state;
    else
        run->repeats = state == run->sampled_state;
}

static void count_poll(poll_run *run) {
    if (run->polls >= FIRST_SAMPLE && run->polls <= FIRST_SAMPLE + SAMPLES && !run->repeats)
        sample(run);
    if (run->moves_seen != points.moves)
        run->polls_at_move = run->polls;
    points.moves += !run->repeats && !run->sleeps;
    run->moves_seen = points.moves;
    if (run->polls < PATIENCE) {
        mv_timers_count(0, MV_SURELY);
    } else if (run->repeats && is_at_standstill(run) && mv_timers_may_interrupt()) {
        mv_timers_skip_ahead();
    } else {
        mv_timers_count(COST_OF_A_POLL, MV_SURELY);
        mv_timers_count(HURRIED_POLL, MV_IN_POLLS);
    }
}

static void after_call(void) {
    if (is_in_call() || mv_host_is_visiting())
        return;
    bool has_changed = points.runs[mv_self->id].changes != mv_self->changes;
    poll_run *run = own_run();
    run->polls += !has_changed;
    if (!has_logical_clock()) {
        if (run->polls < POLLS_A_READ || (run->polls % POLLS_A_READ == 0 && mv_timers_may_interrupt()))
            mv_timers_catch_up();
    } else if (has_changed) {
        points.moves++;
        mv_timers_disregard_clock();
        mv_timers_count(COST_OF_A_CALL, MV_SURELY);
    } else {
        count_poll(run);
    }
}

/* The call has not begun for the handler, which may leave by a jump. */
static void before_call(const mv_call *call) {
    if (call->origin.function != MV_FN_WTIME || call->outer || mv_host_is_visiting())
        return;
    mv_self->call = NULL;
    mv_timers_catch_up();
    mv_self->call = (mv_call *)call;
}

/* The host drops mv_after_call with the execution's memory. */
static void wanted(void) {
    if (!mv_after_call)
        points.runs = MV_PER_RANK(poll_run);
    mv_after_call = after_call;
    if (!mv_before_call)
        mv_before_call = before_call;
}

__attribute__((constructor)) static void become_client(void) {
    static const mv_signal_client client = {wanted, has_logical_clock, passage, is_in_call};
    mv_the_signal_client = &client;
}

uint64_t mv_mind_timers_at_poll(uint64_t hash) {
    return mv_timers_may_interrupt() ? mv_hash_word(hash, ++own_run()->fingerprints) : hash;
}
