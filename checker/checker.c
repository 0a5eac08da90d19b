/* Reads the job, and supervises the worker that runs its units of work. The supervisor never runs the program's code,
 * so a new worker is always a fresh copy, and it outlives a worker that hangs or dies. */
#include "checker/checker.h"

#include "checker/deadlock/ending.h"
#include "checker/explore/execution.h"
#include "checker/explore/search.h"
#include "checker/explore/teardown.h"
#include "checker/files/observer.h"
#include "checker/graph/records.h"
#include "checker/machine/unset_uses.h"
#include "checker/report/output.h"
#include "checker/schedule/schedule.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "checker/threads/freedoms.h"
#include "checker/worker/status.h"
#include "checker/worker/work_units.h"
#include "host/interruption.h"
#include "host/reset.h"
#include "host/scripts/python_exits.h"
#include "host/scripts/python_teardown.h"
#include "host/unset.h"
#include "runtime/job.h"
#include "runtime/reply.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Past the deadline a worker has this long to finish its execution, and then this long to say where it is. */
#define SECONDS_OF_GRACE 0.25
#define SECONDS_TO_ANSWER 0.5
#define LOOKS_A_SECOND 50

mv_check_settings mv_settings;

static void read_settings(void) {
    const char *buffering = mv_job_text("buffering"), *sought = mv_job_text("sought");
    mv_settings = (mv_check_settings){
        .setup = mv_job_setup(),
        .buffering = strcmp(buffering, "zero") == 0       ? MV_BUFFER_ZERO
                     : strcmp(buffering, "infinite") == 0 ? MV_BUFFER_INFINITE
                                                          : MV_BUFFER_ANY,
        .replays = sought != NULL,
        .keeps_going = mv_job_text("keep-going") != NULL,
        .tries_placements = mv_job_text("any-placement") != NULL,
        .certifies = mv_job_text("certifies") != NULL,
        .suppresses = mv_job_text("suppressions") != NULL,
        .sought = sought ? strtoull(sought, NULL, 16) : 0,
        .seed = (uint64_t)mv_job_number("seed", 0),
    };
    mv_settings.failed_transfers = (int)mv_job_number("failed-transfers", 0);
    mv_settings.failed_ranks =
        (int)MV_MIN(mv_job_number("failed-ranks", 0), MV_MIN(mv_settings.setup.universe - 1, MV_MOST_VICTIMS));
}

/* In this process, so that a debugger sees it. */
_Noreturn static void replay(void) {
    mv_host_checkpoint();
    mv_schedule_load();
    if (mv_job_text("debugged"))
        mv_host_use_debugger();
    mv_search->at->cancels = mv_search->at->revokes = true;
    mv_search->totals.executions = 1;
    mv_strategy_begin(&mv_default_strategy, 0);
    if (mv_job_text("timeout"))
        mv_host_interrupt_after(mv_job_number("timeout", 0));
    if (mv_execute(true) == MV_RAN_OUT)
        mv_judge_ending();
    if (mv_job_text("suspects") && !mv_search->stopped_by)
        mv_suspect_waits_of_threads();
    if (mv_schedule_was_given_up())
        mv_reply("schedule-given-up", "1");
    mv_yield_unit();
    mv_reply_finish();
}

_Noreturn static void work(const sigset_t *usual_signals) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    mv_search->worker = getpid();
    signal(SIGINT, SIG_IGN);
    sigprocmask(SIG_SETMASK, usual_signals, NULL);
    mv_alloc_reset(); /* so that the first execution has the same addresses as those after a reset */
    mv_host_checkpoint();
    mv_search_run();
    mv_search->worker_is_well = true;
    mv_host_quit(0);
}

/* Returns the worker's status. */
static int watch(pid_t worker, const sigset_t *awaited) {
    static double interrupted_at = INFINITY;
    int status = 0;
    for (int asked = 0; waitpid(worker, &status, WNOHANG) != worker;) {
        int received = sigtimedwait(awaited, NULL, &(struct timespec){0, 1000000000 / LOOKS_A_SECOND});
        double now = mv_host_real_seconds(CLOCK_MONOTONIC);
        if (received == SIGINT && !mv_search->interrupted) {
            mv_search->interrupted = true;
            interrupted_at = now;
        }
        if (!mv_search->has_unit || !mv_search->worker ||
            now < MV_MIN(interrupted_at, mv_search->started + mv_search->unit.seconds_left) + SECONDS_OF_GRACE)
            continue;
        if (asked++ < SECONDS_TO_ANSWER * LOOKS_A_SECOND) {
            mv_host_interrupt(mv_search->worker);
        } else {
            mv_search->stopped_by = mv_search->interrupted ? "interrupt" : "timeout";
            kill(mv_search->worker, SIGKILL);
        }
    }
    return status;
}

_Noreturn static void supervise(void) {
    sigset_t awaited, usual;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGINT);
    sigprocmask(SIG_BLOCK, &awaited, &usual);
    signal(SIGCHLD, SIG_DFL);
    while (!mv_search->is_dismissed) {
        mv_search->worker_is_well = false;
        mv_search->worker = 0;
        pid_t worker = fork();
        if (worker < 0)
            mv_reply_bad_input("cannot start a process: %s", strerror(errno));
        if (worker == 0)
            work(&usual);
        int status = watch(worker, &awaited);
        if (mv_search->has_unit && mv_search->stopped_by)
            mv_yield_unit();
        else if (!mv_search->worker_is_well)
            mv_die_like(status);
    }
    mv_host_quit(0);
}

void mv_check(const mv_program *program) {
    read_settings();
    if (!mv_job_text("shows-output"))
        mv_output_prepare(mv_job_text("outcomes") != NULL);
    mv_search_create();
    mv_path_use(mv_search->at);
    mv_file_observer_prepare();
    if (!mv_memory_has_zeroes())
        mv_unset_prepare();
    mv_host_prepare(program, mv_settings.setup.size, (size_t)mv_job_number("stack-bytes", 0), &mv_checker_hooks);
    mv_python_heeds_threads = true;
    mv_python_may_skip_teardown = mv_teardown_is_needless;
    mv_host_catch_faults();
    if (mv_settings.replays)
        replay();
    supervise();
}
