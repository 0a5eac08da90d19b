#include "sim/simulator.h"

#include "mpi_model/call.h"
#include "mpi_model/engine.h"
#include "runtime/job.h"
#include "runtime/ranks.h"
#include "runtime/reply.h"
#include "sim/agenda.h"
#include "sim/platform.h"
#include "sim/spin.h"
#include "sim/standstill.h"
#include "sim/transport.h"

#include <math.h>
#include <time.h>

/* Reading the clock and missing a poll take time, or a loop around either would never end. The steps grow while the
 * rank does nothing else, so that a long spin is cheap to simulate. */
#define CLOCK_STEP 1e-8
#define CLOCK_GROWTH 1e-5
#define POLL_STEP 1e-7
#define POLLS_PER_STEP 16
#define LONGEST_STEP 1e-4
/* Switching ranks costs more than a poll does, so in a long spin many polls share one pause. */
enum { SINGLE_POLLS = 4096, POLLS_PER_BATCH = 256 };

typedef enum actor_state { RUNNABLE, WAITING, POLLING, BUSY, ENDED } actor_state;

/* A rank in simulated time. */
typedef struct actor {
    mv_rank *rank;
    actor_state state;
    mv_link in_queue;
    mv_alarm alarm;
    mv_activity computation;
    double flops;        /* of the computation that it is about to start */
    double ahead;        /* time that it has spent reading the clock, and has yet to wait out */
    double left_call_at; /* in real processor time, when computation is measured */
    uint64_t clock_reads, changes_at_miss;
    long misses; /* since it last did anything else */
    double seconds, mpi_seconds;
} actor;

static struct {
    actor *actors;
    int alive;
    double now;
    mv_list runnable, computing;
    mv_agenda agenda;
    bool measures;
    double machine_speed, least_measured;
} sim;

static actor *self(void) {
    return &sim.actors[mv_self->id];
}

_Noreturn static void finish(void) {
    mv_reply_real("simulated-seconds", sim.now);
    for (const actor *each = sim.actors; each < sim.actors + mv_world.setup.size; each++) {
        mv_reply_real("rank-seconds", each->state == ENDED ? each->seconds : sim.now);
        mv_reply_real("rank-mpi-seconds", each->mpi_seconds);
    }
    mv_reply_finish();
}

static void make_runnable(actor *woken) {
    if (woken->state == RUNNABLE || woken->state == ENDED)
        return;
    mv_agenda_cancel(&sim.agenda, &woken->alarm);
    woken->state = RUNNABLE;
    mv_list_append(&sim.runnable, &woken->in_queue);
}

static void suspend(actor_state state) {
    self()->state = state;
    mv_host_yield();
}

static void suspend_for(actor_state state, double seconds) {
    mv_agenda_set(&sim.agenda, &self()->alarm, sim.now + seconds);
    suspend(state);
}

static void computation_finished(mv_activity *activity) {
    mv_platform_activity_ended();
    make_runnable(MV_CONTAINER(activity, actor, computation));
}

static void run_on_host(double flops) {
    self()->flops = flops;
    mv_list_append(&sim.computing, &self()->in_queue);
    suspend(BUSY);
}

static void start_computations(void) {
    MV_LIST_EACH (link, &sim.computing) {
        actor *each = MV_CONTAINER(link, actor, in_queue);
        each->computation.finished = computation_finished;
        mv_platform_start_computation(sim.now, mv_world.setup.host_of[each->rank->id], each->flops, &each->computation);
    }
    sim.computing = (mv_list){0};
}

static void begin_measuring(void) {
    if (sim.measures)
        self()->left_call_at = mv_host_real_seconds(CLOCK_THREAD_CPUTIME_ID);
}

static void charge_measured_time(void) {
    double spent =
        sim.measures && !mv_self->wait ? mv_host_real_seconds(CLOCK_THREAD_CPUTIME_ID) - self()->left_call_at : 0;
    if (spent > sim.least_measured) {
        double speed = sim.machine_speed ? sim.machine_speed : mv_platform_speed(mv_world.setup.host_of[mv_self->id]);
        run_on_host(spent * speed);
        self()->misses = 0;
        begin_measuring();
    }
}

/* Brings the simulation up to where the running rank's own code has got. */
static void catch_up(void) {
    double ahead = self()->ahead;
    charge_measured_time();
    self()->ahead = 0;
    if (ahead > 0)
        suspend_for(BUSY, ahead);
}

static double read_clock(void) {
    actor *reader = self();
    charge_measured_time();
    double time = sim.now + reader->ahead;
    reader->clock_reads++;
    reader->ahead += MV_MIN(MV_MAX(CLOCK_STEP, reader->ahead * CLOCK_GROWTH), LONGEST_STEP);
    return time;
}

static void sleep_for(double seconds) {
    catch_up();
    suspend_for(BUSY, seconds);
    self()->misses = 0;
    begin_measuring();
}

static void compute(double flops) {
    catch_up();
    run_on_host(flops);
    self()->misses = 0;
    begin_measuring();
}

static bool is_waiting(int rank) {
    return sim.actors[rank].state == WAITING || sim.actors[rank].state == ENDED;
}

_Noreturn static void finish_in_deadlock(long idle_polls) {
    mv_finding *finding = mv_standstill_deadlock();
    if (idle_polls)
        mv_finding_note(finding, "%ld polls in a row have missed, with no message under way", idle_polls);
    mv_reply_finding(finding);
    finish();
}

static void miss(const mv_wait *wait) {
    actor *poller = self();
    if (poller->changes_at_miss != mv_self->changes)
        poller->misses = 0;
    poller->changes_at_miss = mv_self->changes;
    if (mv_platform_is_busy())
        mv_spin_progress();
    else if (mv_spin_missed(wait, poller->clock_reads, is_waiting))
        finish_in_deadlock(mv_spin_idle_polls());
    double step = MV_MIN(POLL_STEP * (1 + (double)poller->misses / POLLS_PER_STEP), LONGEST_STEP);
    int batch = poller->misses++ < SINGLE_POLLS ? 1 : POLLS_PER_BATCH;
    if (poller->misses % batch == 0)
        suspend_for(POLLING, batch * step);
}

static bool await(mv_wait *wait) {
    double start = sim.now;
    if (wait->may_miss && !mv_wait_can_end(wait))
        miss(wait);
    while (!wait->may_miss && !mv_wait_can_end(wait))
        suspend(WAITING);
    self()->mpi_seconds += sim.now - start;
    bool ends = mv_wait_can_end(wait);
    if (ends)
        mv_wait_take_what_is_there(wait);
    return ends;
}

/* A rank that polls may be polling for several things in turn, so any news ends its pause. */
static void wake(mv_rank *rank) {
    actor *sleeper = &sim.actors[rank->id];
    mv_spin_progress();
    if (sleeper->state == POLLING || (sleeper->state == WAITING && mv_wait_can_end(rank->wait)))
        make_runnable(sleeper);
}

static void report(const mv_finding *finding) {
    mv_finding whole = *finding;
    if (finding->kind != MV_UNSUPPORTED && finding->kind != MV_EXIT)
        mv_standstill_add_others(&whole);
    mv_reply_finding(&whole);
    finish();
}

/* As under mpiexec, a rank that fails before MPI_Finalize takes the job with it; one that only exits does not. */
static void ended(int id, const mv_ending *ending) {
    actor *gone = &sim.actors[id];
    mv_finding *finding = mv_finding_of_ending(gone->rank, ending);
    sim.alive--;
    gone->state = ENDED;
    gone->seconds = sim.now;
    mv_spin_progress();
    if (!finding)
        return;
    if (finding->kind != MV_EXIT || (finding->exit_status && gone->rank->phase == MV_INITIALIZED))
        report(finding);
    finding->warning = finding->exit_status == 0;
    mv_reply_finding(finding);
}

static const mv_engine engine = {
    .send = mv_transport_send,
    .matched = mv_transport_matched,
    .await = await,
    .wake = wake,
    .visit = mv_rank_visit,
    .begin_call = catch_up,
    .end_call = begin_measuring,
    .read_clock = read_clock,
    .compute = compute,
    .report = report,
    .halt = mv_host_halt,
};

static const mv_host_hooks hooks = {
    .began = begin_measuring,
    .exiting = catch_up,
    .read_clock = read_clock,
    .sleep = sleep_for,
    .host_name = mv_rank_host_name,
    .ended = ended,
    .fault = mv_platform_fault,
};

static void run(void) {
    for (;;) {
        while (sim.runnable.first) {
            actor *next = MV_CONTAINER(sim.runnable.first, actor, in_queue);
            mv_list_remove(&sim.runnable, &next->in_queue);
            mv_rank_resume(next->rank);
        }
        if (sim.alive == 0)
            return;
        start_computations();
        mv_transport_flush(sim.now);
        mv_alarm *alarm = mv_agenda_first(&sim.agenda);
        if (!alarm && !mv_platform_is_busy())
            finish_in_deadlock(0);
        mv_platform_advance(&sim.now, alarm ? alarm->time : INFINITY);
        while ((alarm = mv_agenda_first(&sim.agenda)) && alarm->time <= sim.now)
            make_runnable(MV_CONTAINER(alarm, actor, alarm));
    }
}

void mv_simulate(const mv_program *program) {
    mv_setup setup = mv_job_setup();
    setup.engine = &engine;
    sim.measures = mv_job_number("measure-computation", 0) != 0;
    sim.machine_speed = mv_job_number("machine-speed", 0);
    sim.least_measured = mv_job_number("least-measured", 1e-6);
    mv_transport_set_eager_limit((MPI_Count)mv_job_number("eager-limit", 65536));
    mv_host_prepare(program, setup.size, (size_t)mv_job_number("stack-bytes", 0), &hooks);
    mv_platform_load(setup.host_names);
    mv_world_create(&setup);
    mv_host_spawn();
    mv_spin_start(setup.size);
    sim.actors = MV_NEW_ARRAY(actor, setup.size);
    for (; sim.alive < setup.size; sim.alive++) {
        sim.actors[sim.alive].rank = &mv_world.ranks[sim.alive];
        mv_list_append(&sim.runnable, &sim.actors[sim.alive].in_queue);
    }
    run();
    finish();
}
