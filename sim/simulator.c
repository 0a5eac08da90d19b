/* The main loop runs every rank that can run, starts the flows and computations that they have asked for, and then
 * moves the clock to the next thing that is due. */
#include "sim/simulator.h"

#include "audit/rules.h"
#include "coll/choice.h"
#include "dynamic/ports.h"
#include "host/bulk_copy.h"
#include "host/mappings.h"
#include "host/spinning.h"
#include "mpi_model/call.h"
#include "mpi_model/cohorts.h"
#include "mpi_model/creation.h"
#include "mpi_model/endings.h"
#include "mpi_model/failure.h"
#include "mpi_model/machine.h"
#include "mpi_model/observer.h"
#include "rma/protocol.h"
#include "runtime/backlog.h"
#include "runtime/doubling.h"
#include "runtime/endless.h"
#include "runtime/job.h"
#include "runtime/limits.h"
#include "runtime/rank_variables.h"
#include "runtime/ranks.h"
#include "runtime/reply.h"
#include "sim/activities.h"
#include "sim/actors.h"
#include "sim/costs.h"
#include "sim/disks.h"
#include "sim/file_locks.h"
#include "sim/flow_control.h"
#include "sim/machine.h"
#include "sim/outages.h"
#include "sim/platform.h"
#include "sim/processor.h"
#include "sim/progress.h"
#include "sim/recorder.h"
#include "sim/sampling.h"
#include "sim/spin.h"
#include "sim/standstill.h"
#include "sim/threads.h"
#include "sim/transport.h"
#include "sim/warming.h"
#include "sim/work.h"
#include "wire/spawning.h"

#include <math.h>

static struct {
    int alive;
    mv_agenda deaths;
    double stuck_until; /* nothing but the death at this time can help the ranks that poll */
    bool has_new_fault;
} sim;

_Noreturn static void finish(void) {
    mv_platform_show_log();
    mv_recorder_finish();
    mv_reply_real("simulated-seconds", mv_actors.now);
    for (const mv_actor *each = mv_actors.all; each < mv_actors.all + mv_world.setup.size; each++) {
        mv_reply_real("rank-seconds", each->state == MV_ENDED ? each->seconds : mv_actors.now);
        mv_reply_real("rank-mpi-seconds", each->mpi_seconds);
        if (each->rank->dead)
            mv_reply("rank-dead", "1");
    }
    mv_reply_finish();
}

_Noreturn static void finish_in_deadlock(long idle_polls) {
    mv_finding *finding = mv_standstill_deadlock();
    if (idle_polls)
        mv_finding_note(finding, "%ld polls in a row have missed, with no message under way", idle_polls);
    mv_reply_finding(finding);
    finish();
}

static void finish_if_hopeless(const mv_wait *wait) {
    if (mv_activities_are_under_way() || isfinite(mv_processor_next_task()) || mv_backlog_holds_any()) {
        mv_spin_progress();
        return;
    }
    mv_outlook outlook = mv_spin_outlook(wait, mv_actor_self()->clock_reads);
    if (outlook == MV_HOPEFUL)
        return;
    sim.stuck_until = mv_agenda_next_time(&sim.deaths);
    if (isfinite(sim.stuck_until))
        return;
    if (outlook == MV_STUCK)
        finish_in_deadlock(wait ? mv_spin_idle_polls() : 0);
    mv_reply_finding(mv_finding_of_long_loop(mv_spin_unproved_rank()));
    finish();
}

static void watch_memory(bool is_endless) {
    if (is_endless)
        finish_if_hopeless(NULL);
    mv_work_idle(is_endless);
}

static void miss(const mv_wait *wait, double price) {
    finish_if_hopeless(wait);
    mv_pause pause = mv_spin_time_of_miss(wait, price);
    double end = mv_actors.now + pause.seconds;
    if (pause.seconds > 0)
        mv_actor_suspend_for(MV_POLLING, MV_MAX(pause.seconds, sim.stuck_until - mv_actors.now));
    while (pause.is_firm && mv_actors.now < end && !mv_host_is_visiting())
        mv_actor_suspend_for(MV_POLLING, end - mv_actors.now);
}

static void end_finalizing(int rank) {
    for (mv_actor *each = &mv_actors.all[rank]; each; each = each->sibling)
        if (each->state == MV_FINALIZING)
            mv_actor_make_runnable(each);
}

/* Real libraries hold every rank in MPI_Finalize until all are there, and programs rely on that for their files. */
static void finalizing(void) {
    double start = mv_actors.now;
    if (!mv_cohort_note_finalizing(mv_self, end_finalizing))
        mv_actor_suspend(MV_FINALIZING);
    mv_actors.all[mv_self->id].finalizing_seconds = mv_actors.now - start;
}

static bool can_end(mv_wait *wait) {
    mv_wait_take_failures(wait);
    return mv_wait_can_end(wait);
}

/* A wait that a fault only interrupts costs as much as a miss, or a rank that tries again would stop the clock. */
static bool await(mv_wait *wait) {
    mv_actor *waiter = mv_actor_self();
    waiter->waiting_since = mv_actors.now;
    mv_processor_begin_wait(wait);
    double price = mv_functions[mv_self->call->origin.function].poll ? mv_cost_of_poll(wait) : 0;
    bool ends = can_end(wait);
    if (wait->interrupted || (!ends && wait->may_miss)) {
        miss(wait, price);
        ends = can_end(wait);
    } else if (price > 0) {
        mv_processor_spend(price);
    }
    for (; !ends && !wait->may_miss; ends = can_end(wait))
        mv_actor_suspend(MV_WAITING);
    waiter->mpi_seconds += mv_actors.now - waiter->waiting_since;
    if (ends) {
        mv_wait_take_what_is_there(wait);
        mv_processor_end_wait(wait);
    }
    return ends;
}

/* A rank that polls may be polling for several things in turn, so any news ends its pause. */
static void wake(mv_rank *rank) {
    mv_spin_progress();
    sim.stuck_until = 0;
    for (mv_actor *sleeper = &mv_actors.all[rank->id]; sleeper; sleeper = sleeper->sibling) {
        if (sleeper->state == MV_POLLING)
            mv_actor_make_runnable(sleeper);
        else if (sleeper->state == MV_WAITING && mv_wait_can_end(mv_wait_of_actor(sleeper)))
            mv_processor_wake(sleeper);
    }
}

/* Faults come in bursts, and one look at each wait does for all. */
static void note_fault(void) {
    sim.has_new_fault = true;
}

static void spread_faults(void) {
    sim.has_new_fault = false;
    sim.stuck_until = 0;
    mv_spin_progress();
    MV_EACH_ACTOR (each)
        if (each->state == MV_WAITING || each->state == MV_POLLING)
            mv_actor_make_runnable(each);
}

static void visit(mv_rank *rank, void (*task)(void *), void *argument) {
    if (!rank->dead)
        mv_rank_visit(rank, task, argument);
}

static void retire(mv_actor *gone) {
    sim.alive--;
    for (mv_actor *each = gone; each; each = each->sibling) {
        each->state = MV_ENDED;
        mv_agenda_cancel(&mv_actors.agenda, &each->alarm);
    }
    mv_agenda_cancel(&sim.deaths, &gone->death);
    if (gone->rank->phase != MV_FINALIZED)
        mv_cohort_note_finalizing(gone->rank, end_finalizing);
    mv_spin_progress();
}

static void die(mv_actor *victim) {
    for (mv_actor *each = victim; each; each = each->sibling) {
        if (each->state == MV_RUNNABLE)
            mv_list_remove(&mv_actors.runnable, &each->in_queue);
        if (each->state == MV_COMPUTING)
            mv_activity_cancel(mv_actors.now, &each->computation);
    }
    if (mv_wait_of_actor(victim))
        victim->mpi_seconds += mv_actors.now - victim->waiting_since;
    victim->seconds = mv_actors.now;
    retire(victim);
    mv_rank_die(victim->rank);
}

static void turn_hosts_off(void) {
    int before = sim.alive;
    for (mv_alarm *due; (due = mv_agenda_first(&sim.deaths)) && due->time <= mv_actors.now;)
        die(MV_CONTAINER(due, mv_actor, death));
    if (sim.alive < before)
        mv_transport_drop_dead(mv_actors.now);
}

_Noreturn static void stop_at(const mv_finding *finding) {
    mv_finding whole = *finding;
    if (finding->kind != MV_UNSUPPORTED && finding->kind != MV_EXIT)
        mv_standstill_add_others(&whole);
    mv_reply_finding(&whole);
    finish();
}

static void report(const mv_finding *finding) {
    if (!finding->warning)
        stop_at(finding);
    mv_reply_finding(finding);
    mv_reply_send();
}

/* As under mpiexec, a rank that fails before MPI_Finalize takes the job with it; one that only exits does not. */
static void ended(int id, const mv_ending *ending) {
    mv_actor *gone = &mv_actors.all[id];
    mv_finding *finding = mv_finding_of_ending(gone->rank, ending, MV_EXIT);
    gone->seconds = mv_actors.now - gone->finalizing_seconds;
    retire(gone);
    if (finding && (finding->kind != MV_EXIT || (finding->exit_status && mv_rank_is_in_mpi(gone->rank))))
        stop_at(finding);
    if (finding) {
        finding->warning = finding->exit_status == 0;
        mv_reply_finding(finding);
    }
    mv_progress_rank_left(id);
}

static void send(mv_message *message) {
    MV_NOTIFY(departed, message);
    mv_backlog_add(message);
    mv_transport_send(message);
}

static void matched(mv_message *message) {
    mv_backlog_remove(message);
    mv_transport_matched(message);
}

static void begin_call(void) {
    mv_spin_at_call();
    mv_actor_self()->idle_turns = 0;
    if (!mv_processor_carries_on())
        mv_work_catch_up();
    mv_doubling_at_call();
    mv_flow_control_at_call();
}

static int number_processes(int count) {
    return count <= mv_world.setup.room - mv_world.setup.size ? mv_world.setup.size : -1;
}

static void start_actor(mv_rank *rank) {
    mv_actor *born = &mv_actors.all[rank->id];
    born->rank = rank;
    born->death.time = mv_outage_of_host(mv_world.setup.host_of[rank->id]);
    if (isfinite(born->death.time))
        mv_agenda_set(&sim.deaths, &born->death, born->death.time);
    mv_list_append(&mv_actors.runnable, &born->in_queue);
    sim.alive++;
}

static void start_spawned(mv_rank *rank) {
    mv_reply("spawned-on", "%d", mv_world.setup.host_of[rank->id]);
    start_actor(rank);
    mv_spin_progress();
}

static const mv_cost_model cost_model = {
    .charge = mv_processor_charge,
    .compute = mv_work_compute,
    .compute_for = mv_work_compute_for,
    .sample = mv_sampling_goes_on,
};

static mv_driver driver = {
    .collectives = &mv_library_algorithms,
    .rma = &mv_rma_by_messages,
    .io = &mv_io_on_disks,
    .skips_done_sends = true,
    .can_reach = mv_is_plain_heap,
    .copy = mv_bulk_copy,
    .send = send,
    .matched = matched,
    .await = await,
    .begin_sharing = mv_sharing_begin,
    .end_sharing = mv_sharing_end,
    .wake = wake,
    .alarm = note_fault,
    .visit = visit,
    .begin_call = begin_call,
    .end_call = mv_processor_end_call,
    .number_processes = number_processes,
    .start = start_spawned,
    .thread_calls = mv_sim_thread_calls,
    .thread_joins = mv_sim_thread_joins,
    .finalizing = finalizing,
    .read_clock = mv_work_read_clock,
    .report = report,
    .halt = mv_host_halt,
};

static void began(void) {
    mv_set_rank_variables_for_script();
    mv_work_begin_measuring();
}

static const mv_host_hooks hooks = {
    .began = began,
    .exiting = mv_work_catch_up,
    .read_clock = mv_work_read_clock,
    .sleep = mv_work_sleep,
    .host_name = mv_node_name,
    .node = mv_node_of,
    .processors = mv_sim_processors,
    .ended = ended,
    .fault = mv_platform_fault,
};

__attribute__((noreturn)) static void stop_at_limit(const mv_finding *finding, const char *bound) {
    (void)bound;
    stop_at(finding);
}

__attribute__((noreturn)) static void abandon(const mv_finding *finding) {
    mv_reply_finding(finding);
    mv_reply_send();
    mv_host_quit(0);
}

static const mv_limits limits = {.stop = stop_at_limit, .abandon = abandon, .takes_interruptions = true};

static void pass_time(void) {
    double death = mv_agenda_next_time(&sim.deaths), outage = mv_transport_next_outage();
    double alarm = mv_agenda_next_time(&mv_actors.agenda), task = mv_processor_next_task();
    double limit = MV_MIN(MV_MIN(alarm, task), MV_MIN(death, outage));
    bool is_still = isinf(limit) && !mv_activities_are_under_way();
    if (mv_flow_control_release(is_still))
        return;
    if (is_still && mv_ports_time_out())
        return;
    if (is_still)
        finish_in_deadlock(0);
    mv_activities_advance(&mv_actors.now, limit);
    mv_processor_run_tasks();
    for (mv_alarm *due; (due = mv_agenda_first(&mv_actors.agenda)) && due->time <= mv_actors.now;)
        mv_actor_make_runnable(MV_CONTAINER(due, mv_actor, alarm));
}

static void run(void) {
    for (;;) {
        turn_hosts_off();
        for (int warm = 0; mv_actors.runnable.first; warm--) {
            warm = warm > 0 ? warm : mv_warm_runnable();
            mv_actor *next = MV_CONTAINER(mv_actors.runnable.first, mv_actor, in_queue);
            mv_list_remove(&mv_actors.runnable, &next->in_queue);
            mv_actor_resume(next);
        }
        if (sim.alive == 0)
            return;
        mv_work_start_computations();
        mv_disks_start_transfers(mv_actors.now);
        mv_transport_flush(mv_actors.now);
        if (sim.has_new_fault)
            spread_faults();
        else
            pass_time();
    }
}

void mv_simulate(const mv_program *program) {
    mv_setup setup = mv_job_setup();
    setup.room += MV_MOST_SPAWNED;
    mv_alloc_forgo_reset();
    mv_limits_admit(&limits, setup.size);
    mv_work_configure();
    mv_activities_configure();
    if (mv_job_text("progress-on-call"))
        mv_progress_on_call(&driver, setup.room, &mv_actors.now);
    mv_plan_worker = mv_processor_work;
    mv_file_lock_arbiter = &mv_lock_queue;
    mv_host_prepare(program, setup.size, (size_t)mv_job_number("stack-bytes", 0), &hooks);
    mv_bulk_copy_start();
    mv_simulated_machine_load(setup.host_names);
    mv_outages_load(&setup);
    mv_world_create(&setup, &driver, &cost_model);
    mv_audit_begin(MV_LENIENT);
    mv_recorder_start();
    mv_host_make_room(MV_MOST_SPAWNED);
    mv_host_spawn();
    mv_spin_start();
    mv_spinning_watch(watch_memory);
    mv_sim_threads_start(watch_memory);
    mv_flow_control_start();
    mv_doubling_begin();
    mv_actors.all = MV_PER_RANK(mv_actor);
    for (int rank = 0; rank < setup.size; rank++)
        start_actor(&mv_world.ranks[rank]);
    mv_limits_watch(&limits);
    run();
    finish();
}
