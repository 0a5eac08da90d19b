#include "sim/recorder.h"

#include "mpi_model/observer.h"
#include "runtime/job.h"
#include "sim/actors.h"
#include "sim/call_sites.h"
#include "sim/event_log.h"
#include "sim/work.h"

typedef struct visit {
    const mv_call *call; /* NULL while the rank is in its own code */
    int site;
    double since;
} visit;

static struct {
    visit *visits;
    bool tallies, logs;
    int deaths;
} recorder;

static double own_time(void) {
    return mv_actors.now + mv_actor_self()->ahead;
}

/* What the driver has charged before is the program's own work. */
static void call_began(const mv_call *call) {
    mv_actor *caller = mv_actor_self();
    caller->site = mv_site_of(&call->origin);
    caller->called_at = own_time();
    if (mv_self->thread && recorder.visits[mv_self->id].call) /* a rank's track has room for one thread's */
        return;
    recorder.visits[mv_self->id] = (visit){call, caller->site, own_time()};
    if (recorder.logs)
        mv_log_called(call, own_time());
}

/* The driver has charged the call's own work. The recorder's is left out of any measured computation. */
static void call_ended(const mv_call *call) {
    visit *own = &recorder.visits[mv_self->id];
    if (recorder.tallies)
        mv_site_count(mv_actor_self()->site, mv_self->id, own_time() - mv_actor_self()->called_at, call);
    if (recorder.logs && own->call == call)
        mv_log_returned(call, own_time());
    own->call = own->call == call ? NULL : own->call;
    mv_work_begin_measuring();
}

static void done(const mv_operation *operation) {
    if (operation->kind == MV_RECEIVING)
        mv_log_received(operation->receive);
}

static void note_deaths(void) {
    while (recorder.deaths < mv_world.dead.count)
        mv_log_died(mv_world.dead.items[recorder.deaths++]);
}

void mv_recorder_start(void) {
    recorder.tallies = mv_job_text("summary");
    recorder.logs = mv_job_text("events");
    if (!recorder.tallies && !recorder.logs)
        return;
    recorder.visits = MV_PER_RANK(visit);
    mv_observe(&(mv_observer){.call_began = call_began, .call_ended = call_ended});
    if (!recorder.logs)
        return;
    mv_log_start(mv_job_text("event-arguments"));
    mv_observe(&(mv_observer){.departed = mv_log_sent, .done = done, .faulted = note_deaths});
}

void mv_recorder_finish(void) {
    if (recorder.logs)
        mv_log_finish();
    if (!recorder.tallies)
        return;
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        const visit *last = &recorder.visits[rank];
        double end = mv_actors.all[rank].state == MV_ENDED ? mv_actors.all[rank].seconds : mv_actors.now;
        if (last->call)
            mv_site_count(last->site, rank, MV_MAX(end - last->since, 0), NULL);
    }
    mv_sites_reply_tallies();
}
