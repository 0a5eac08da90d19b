#include "sim/predict/predictor.h"

#include "coll/choice.h"
#include "coll/selection.h"
#include "mpi_model/creation.h"
#include "runtime/job.h"
#include "runtime/limits.h"
#include "runtime/reply.h"
#include "sim/actors.h"
#include "sim/fluid.h"
#include "sim/machine.h"
#include "sim/platform.h"
#include "sim/predict/estimate.h"
#include "sim/simulator.h"
#include "sim/work.h"

static struct {
    int arrived;
    double start, total; /* the latter of all ranks' times */
} race;

/* Under SimGrid's kernel the loads are not known, and the analytic model's stand. */
static void reply_busiest(void) {
    double seconds;
    const char *link = mv_fluid_busiest(&seconds);
    int busiest = -1;
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        mv_actor *each = &mv_actors.all[rank];
        if (each->worked > seconds * (1 + 1e-9)) {
            busiest = rank;
            seconds = each->worked;
        }
        each->worked = 0;
    }
    if (seconds == 0 || mv_job_text("needs-simgrid-kernel"))
        return;
    if (busiest >= 0)
        mv_reply("link", MV_PROCESSOR_OF_RANK, busiest);
    else
        mv_reply("link", "%s", link);
    mv_reply_real("link-seconds", seconds);
}

/* The last rank to return reports the time, and starts all again at once. */
static void cross_line(void) {
    mv_work_catch_up();
    mv_actor_self()->state = MV_BUSY;
    race.total += mv_actors.now - race.start;
    if (++race.arrived == mv_world.setup.size) {
        reply_busiest();
        mv_reply_real("mean-seconds", race.total / race.arrived);
        mv_reply_real("seconds", mv_actors.now - race.start);
        mv_reply_send();
        race.arrived = 0;
        race.total = 0;
        race.start = mv_actors.now;
        for (int rank = 0; rank < mv_world.setup.size; rank++)
            mv_actor_make_runnable(&mv_actors.all[rank]);
    }
    mv_host_yield();
}

/* The flow model is the simulator itself, with this for a program. */
static int run_trials(int argc, char **argv, char **environment) {
    (void)argc, (void)argv, (void)environment;
    mv_trial trial;
    for (int i = 0; mv_trial_at(i, &trial); i++) {
        mv_call call;
        mv_trial_prepare_call(&trial, &call);
        mv_call_enter(&call);
        mv_call_leave(&call, mv_plan_launch(&call, mv_trial_plan(&trial, &call), (mv_launch){.form = MV_BLOCKING}));
        cross_line();
    }
    mv_self->phase = MV_FINALIZED;
    return 0;
}

static void reply_estimate(const mv_trial *trial) {
    const mv_comm *comm = mv_trial_comm(&mv_world.ranks[0]);
    bool is_selected = mv_select_algorithm(comm, trial->collective, trial->bytes) == trial->algorithm;
    if ((trial->needs_selection && !is_selected) ||
        !mv_algorithm_applies(comm, trial->collective, trial->algorithm, trial->bytes)) {
        mv_reply("inapplicable", "1");
        return;
    }
    mv_estimate estimate = mv_estimate_trial(trial);
    if (is_selected)
        mv_reply("selected", "1");
    if (estimate.is_lower_bound)
        mv_reply("lower-bound", "1");
    if (estimate.has_bulk)
        mv_reply("bulk", "1");
    if (estimate.link) {
        mv_reply("link", "%s", estimate.link);
        mv_reply_real("link-seconds", estimate.link_seconds);
    }
    mv_reply_real("mean-seconds", estimate.mean_seconds);
    mv_reply_real("seconds", estimate.seconds);
}

__attribute__((noreturn)) static void abandon(const mv_finding *finding) {
    mv_reply_finding(finding);
    mv_reply_finish();
}

__attribute__((noreturn)) static void stop(const mv_finding *finding, const char *bound) {
    (void)bound;
    abandon(finding);
}

_Noreturn static void estimate_trials(const mv_program *stub) {
    static const mv_limits limits = {.stop = stop, .abandon = abandon};
    static const mv_host_hooks hooks = {.fault = mv_platform_fault};
    mv_setup setup = mv_job_setup();
    mv_trial trial;
    mv_limits_admit(&limits, 1); /* the ranks have no stacks here */
    mv_host_prepare(stub, 1, 0, &hooks);
    mv_limits_watch(&limits);
    mv_simulated_machine_load(setup.host_names);
    mv_world_create(&setup, &(mv_driver){.collectives = &mv_library_algorithms}, &mv_no_costs);
    for (int i = 0; mv_trial_at(i, &trial); i++) {
        reply_estimate(&trial);
        mv_reply_send();
    }
    mv_reply_finish();
}

void mv_predict(const mv_program *stub) {
    if (mv_job_text("analytic"))
        estimate_trials(stub);
    mv_fluid_note_loads();
    mv_simulate(&(mv_program){run_trials, stub->argc, stub->argv});
}
