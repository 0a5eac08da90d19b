/* Signals that copies handle, block and send. One that would end a process ends only the copy that has caused it. */
#include "host/libc_streams.h"
#include "host/process.h"
#include "host/signals.h"
#include "host/watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ};

_Noreturn static void end_by(int number) {
    mv_ending ending = {.fate = MV_SIGNALLED, .code = number};
    mv_ending_trace(&ending);
    mv_process_end(&ending);
}

/* Only after the job has been given up over it does this return true. */
static bool is_stream_without_reader(void) {
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        struct pollfd state = {.fd = stream};
        errno = syscall(SYS_poll, &state, 1, 0) == 1 && state.revents & (POLLERR | POLLHUP) ? EPIPE : 0;
        if (mv_streams_note_failure(stream))
            return true;
    }
    return false;
}

static void on_ending(int number, siginfo_t *info, void *context) {
    (void)info;
    int kept_errno = errno;
    if ((number == SIGXFSZ || number == SIGPIPE) && mv_is_switching)
        return; /* it was sent, since a switch writes nothing */
    if (number == SIGXFSZ) {
        mv_watch_lost_output("output", EFBIG);
    } else if (number == SIGPIPE) {
        if (!is_stream_without_reader() && mv_running)
            end_by(number);
    } else if (!mv_watch_interrupt(context) && number != SIGINT) {
        MV_REAL(signal)(number, SIG_DFL);
        MV_REAL(raise)(number);
    }
    errno = kept_errno;
}

static bool is_ours(const struct sigaction *action) {
    return action->sa_sigaction == on_ending;
}

static const struct sigaction catching = {.sa_sigaction = on_ending,
                                          .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};

void mv_signals_prepare(void) {
    for (size_t i = 0; i < MV_COUNT_OF(endings); i++) {
        struct sigaction old;
        MV_REAL(sigaction)(endings[i], NULL, &old);
        if (old.sa_handler != SIG_IGN || endings[i] != SIGHUP) /* as it is under nohup */
            MV_REAL(sigaction)(endings[i], &catching, NULL);
    }
}

void mv_signals_restore(void) {
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction now;
        if (MV_REAL(sigaction)(number, NULL, &now) == 0 && (is_ours(&now) || mv_is_host_signal(number)))
            MV_REAL(signal)(number, SIG_DFL);
    }
}

static bool is_ending(int number) {
    for (size_t i = 0; i < MV_COUNT_OF(endings); i++)
        if (endings[i] == number)
            return true;
    return false;
}

/* Runtimes install handlers for faults, to print a trace and die. Ours stay, and report more. To a copy, ours look
 * like the default. */
MV_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!mv_running)
        return MV_REAL(sigaction)(number, action, old);
    if (mv_is_host_signal(number))
        action = NULL;
    if (action)
        mv_spoil_reset();
    if (action && action->sa_handler == SIG_DFL && is_ending(number))
        action = &catching;
    int result = MV_REAL(sigaction)(number, action, old);
    if (result == 0 && old && (mv_is_host_signal(number) || is_ours(old)))
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    return result;
}

static sighandler_t install(int number, sighandler_t handler, int flags) {
    struct sigaction old;
    return sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &old) == 0 ? old.sa_handler
                                                                                                       : SIG_ERR;
}

/* gfortran's handler, which only prints a trace, is also for SIGQUIT and others. It would spoil every reset. */
MV_EXPORT sighandler_t signal(int number, sighandler_t handler) {
    if (mv_running && mv_is_in_fortran_runtime((const void *)(uintptr_t)handler))
        return SIG_DFL;
    return install(number, handler, SA_RESTART);
}

/* What `signal` stands for in a strictly conforming program. */
MV_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return install(number, handler, (int)SA_RESETHAND | SA_NODEFER);
}

/* The process has one stack for handlers, and the watch runs on it all the time. A copy's would be used while other
 * copies run, and after it has been freed; so mpiverse's stays, and serves the copies' handlers too. */
MV_EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    return (int)syscall(SYS_sigaltstack, mv_running ? NULL : stack, old);
}

MV_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    if (!mv_running || !set)
        return MV_REAL(pthread_sigmask)(how, set, old);
    sigset_t allowed = *set;
    for (int number = 1; number <= SIGSYS; number++)
        if (mv_is_host_signal(number))
            sigdelset(&allowed, number);
    mv_spoil_reset();
    return MV_REAL(pthread_sigmask)(how, &allowed, old);
}

MV_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    int error = pthread_sigmask(how, set, old);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

static bool has_default_effect(int number) {
    struct sigaction action;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL && !sigismember(&blocked, number);
}

MV_EXPORT int raise(int number) {
    bool is_harmless = number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH;
    bool stops = number == SIGSTOP || number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
    /* A debugger is to see a fault. */
    if (!mv_running || is_harmless || (mv_is_host_signal(number) && number != SIGSTKFLT) || !has_default_effect(number))
        return MV_REAL(raise)(number);
    if (stops)
        mv_process_refuse("a rank that stops itself with a signal");
    end_by(number);
}

/* The rank's parent and its process group are mpiverse's, and perhaps the user's. */
MV_EXPORT int kill(pid_t pid, int number) {
    if (!mv_running)
        return MV_REAL(kill)(pid, number);
    if (pid == getpid())
        return raise(number);
    if (pid >= MV_FIRST_PID)
        mv_process_refuse("a signal from one rank to another");
    if (number != 0 && (pid == 0 || pid == -1 || pid == -getpgrp() || pid == getppid()))
        mv_process_refuse("a signal from a rank to its parent or its process group");
    return MV_REAL(kill)(pid, number);
}

MV_EXPORT int killpg(pid_t group, int number) {
    return group < 0 ? MV_REAL(killpg)(group, number) : kill(-group, number);
}
