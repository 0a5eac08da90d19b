#include "launch/reaper.h"

#include "base/leftovers.h"
#include "support/diagnostics.h"

#include <errno.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DESCRIPTORS_CLOSED_BY_HAND = 1024 };

static bool is_stopping;

double mv_monotonic_seconds(void) {
    return 1e-6 * (double)g_get_monotonic_time();
}

static int next_signal(double deadline) {
    sigset_t awaited;
    double seconds = CLAMP(deadline - mv_monotonic_seconds(), 0, 3600);
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    int number = sigtimedwait(&awaited, NULL, &(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)});
    is_stopping |= number == SIGINT || number == SIGTERM;
    return number;
}

/* Orphans are reaped on the way. */
static bool has_ended(pid_t command, int *status) {
    pid_t ended;
    do
        ended = waitpid(-1, status, WNOHANG);
    while (ended > 0 && ended != command);
    return ended == command;
}

static int await(pid_t command, const mv_reaping *reaping) {
    int status = 0;
    pid_t target = reaping->apart ? -command : command;
    for (double deadline = INFINITY; !has_ended(command, &status);) {
        int number = next_signal(deadline);
        bool is_asked = number == SIGINT || number == SIGTERM;
        if (is_asked && isinf(deadline) && (reaping->apart || getppid() == reaping->launcher)) {
            deadline = mv_monotonic_seconds() + reaping->seconds_to_stop;
            kill(target, reaping->stop_signal);
        } else if (mv_monotonic_seconds() >= deadline || (is_asked && getppid() != reaping->launcher)) {
            kill(command, SIGKILL);
            waitpid(command, &status, 0);
            break;
        }
    }
    return status;
}

/* Whoever reads from the command must see the end of it. */
static void close_descriptors(void) {
    if (syscall(SYS_close_range, 0, ~0U, 0) != 0)
        for (int descriptor = 0; descriptor < DESCRIPTORS_CLOSED_BY_HAND; descriptor++)
            close(descriptor);
}

_Noreturn static void end_like(int status) {
    if (WIFSIGNALED(status)) {
        sigset_t fatal;
        prctl(PR_SET_DUMPABLE, 0);
        signal(WTERMSIG(status), SIG_DFL);
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        kill(getpid(), WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}

void mv_fork_under_reaper(const mv_reaping *reaping) {
    sigset_t all, usual;
    pid_t reaper = getpid();
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    pid_t command = getppid() == reaping->launcher ? fork() : -1;
    if (command < 0) {
        mv_say("error: cannot start a process: %s", g_strerror(errno));
        _exit(MV_STATUS_BAD_INPUT);
    }
    if (command == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != reaper || (reaping->apart && setsid() < 0))
            _exit(MV_STATUS_BAD_INPUT);
        sigprocmask(SIG_SETMASK, &usual, NULL);
        return;
    }
    setpgid(0, 0); /* out of the reach of a signal that kills the launcher's whole group */
    mv_leftovers leftovers = mv_leftovers_new();
    close_descriptors();
    int status = await(command, reaping);
    while (!is_stopping && mv_awaits_leftovers(&leftovers))
        next_signal(mv_monotonic_seconds() + 1e-6 * MV_LEFTOVER_STEP_MICROSECONDS);
    mv_end_children();
    if (getppid() != reaping->launcher && reaping->clean_up)
        reaping->clean_up();
    end_like(status);
}

bool mv_reaper_has_exited(pid_t reaper) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)reaper, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}
