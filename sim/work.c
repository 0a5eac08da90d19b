#include "sim/work.h"

#include "host/host.h"
#include "host/mappings.h"
#include "runtime/doubling.h"
#include "runtime/job.h"
#include "sim/activities.h"
#include "sim/actors.h"
#include "sim/platform.h"
#include "sim/spin.h"

#include <time.h>

/* Reading the clock takes time, or a loop around it would never end. The step grows while the rank does nothing else,
 * so that a long spin is cheap to simulate; the other ranks get their turn in between. */
#define CLOCK_STEP 1e-8
#define CLOCK_GROWTH 1e-6
#define LONGEST_CLOCK_STEP 1e-4
#define FURTHEST_AHEAD 1e-2
#define IDLE_STEP 1e-8

enum { FREE_IDLE_TURNS = 256 };

static struct {
    mv_list computing;
    bool measures;
    double machine_speed, least_measured;
} work;

void mv_work_configure(void) {
    work.measures = mv_job_number("measure-computation", 0) != 0;
    work.machine_speed = mv_job_number("machine-speed", 0);
    work.least_measured = mv_job_number("least-measured", 1e-6);
}

static void computation_finished(mv_activity *activity) {
    mv_activity_ended();
    mv_actor_make_runnable(MV_CONTAINER(activity, mv_actor, computation));
}

static double own_speed(void) {
    return mv_platform_speed(mv_world.setup.host_of[mv_self->id]);
}

static void run_on_host(double flops) {
    if (mv_host_is_visiting()) {
        mv_actor_self()->ahead += flops / own_speed();
        return;
    }
    mv_actor_self()->flops = flops;
    mv_list_append(&work.computing, &mv_actor_self()->in_queue);
    mv_actor_suspend(MV_COMPUTING);
}

void mv_work_start_computations(void) {
    MV_LIST_EACH (link, &work.computing) {
        mv_actor *each = MV_CONTAINER(link, mv_actor, in_queue);
        each->computation.finished = computation_finished;
        mv_activity_start_computation(mv_actors.now, mv_world.setup.host_of[each->rank->id], each->flops,
                                      &each->computation);
    }
    work.computing = (mv_list){0};
}

bool mv_work_is_measured(void) {
    return work.measures;
}

void mv_work_begin_measuring(void) {
    if (work.measures)
        mv_actor_self()->left_call_at = mv_host_real_seconds(CLOCK_THREAD_CPUTIME_ID);
}

double mv_work_measured(void) {
    return work.measures && !mv_self->wait
               ? mv_host_real_seconds(CLOCK_THREAD_CPUTIME_ID) - mv_actor_self()->left_call_at
               : 0;
}

static double flops_in(double seconds, bool on_this_machine) {
    bool differs = on_this_machine && work.machine_speed > 0;
    return seconds * (differs ? work.machine_speed : own_speed());
}

static void charge_measured_time(void) {
    double spent = mv_work_measured();
    if (spent > work.least_measured) {
        run_on_host(flops_in(spent, true));
        mv_spin_pause();
        mv_work_begin_measuring();
    }
}

void mv_work_catch_up(void) {
    double ahead = mv_actor_self()->ahead;
    charge_measured_time();
    mv_actor_self()->ahead = mv_actor_self()->spun = 0;
    if (ahead > 0)
        mv_actor_suspend_for(MV_BUSY, ahead);
}

void mv_work_run_ahead(double seconds) {
    mv_actor *runner = mv_actor_self();
    runner->ahead += seconds;
    if (runner->ahead > FURTHEST_AHEAD || mv_actors.now + runner->ahead >= runner->death.time) {
        mv_work_catch_up();
        mv_work_begin_measuring();
    }
}

double mv_work_read_clock(void) {
    mv_actor *reader = mv_actor_self();
    charge_measured_time();
    double owed = work.measures ? 0 : mv_doubling_at_clock(mv_actors.now + reader->ahead);
    if (owed > 0)
        mv_work_run_ahead(owed);
    double time = mv_actors.now + reader->ahead;
    reader->clock_reads++;
    double step = MV_MIN(MV_MAX(CLOCK_STEP, reader->spun * CLOCK_GROWTH), LONGEST_CLOCK_STEP),
           spun = reader->spun + step;
    mv_work_run_ahead(step);
    reader->spun = spun;
    return time;
}

static void sleep_for(double seconds) {
    mv_work_catch_up();
    mv_actor_suspend_for(MV_BUSY, seconds);
    mv_spin_pause();
    mv_work_begin_measuring();
}

void mv_work_sleep(double seconds) {
    sleep_for(seconds);
    if (seconds == 0 && mv_is_sharing())
        mv_work_idle(false);
}

void mv_work_idle(bool is_sure) {
    long turns = ++mv_actor_self()->idle_turns;
    if (is_sure || turns > FREE_IDLE_TURNS)
        sleep_for(MV_MIN(IDLE_STEP * (double)turns, LONGEST_CLOCK_STEP));
}

void mv_work_compute(double flops) {
    mv_work_catch_up();
    run_on_host(flops);
    mv_spin_pause();
    mv_work_begin_measuring();
}

void mv_work_compute_for(double seconds, bool on_this_machine) {
    if (!on_this_machine || seconds >= work.least_measured)
        mv_work_compute(flops_in(seconds, on_this_machine));
}
