#include "support/signals.h"

#include "support/diagnostics.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP};

static volatile sig_atomic_t interruption, refusal, listener;
static struct sigaction usual[G_N_ELEMENTS(interruptions)];
static bool dies_of_any;
static double seconds_given;

static void note_refusal(int number) {
    refusal = number;
}

/* A stream remembers that a write has failed, but not why. */
static const char *why_lost(FILE *stream) {
    if (fflush(stream) != 0 || (ferror(stream) && write(fileno(stream), "", 0) < 0))
        return g_strerror(errno);
    if (!ferror(stream))
        return NULL;
    return refusal ? g_strerror(refusal == SIGPIPE ? EPIPE : EFBIG) : "a write has failed; is the disk full?";
}

static void at_exit(int status, void *unused) {
    (void)unused;
    const char *cause = why_lost(stdout);
    if (cause && status != MV_STATUS_BAD_INPUT)
        mv_say("error: cannot write to stdout: %s", cause);
    if (interruption && interruption != SIGALRM && (dies_of_any || interruption != SIGINT)) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
    if (cause || why_lost(stderr))
        _exit(MV_STATUS_BAD_INPUT);
}

/* SIGPIPE and SIGXFSZ get a handler, because a child would inherit their being ignored. */
void mv_guard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0) /* or the next file to be opened would take its place */
            open("/dev/null", O_RDONLY);
    signal(SIGPIPE, note_refusal);
    signal(SIGXFSZ, note_refusal);
    signal(SIGCHLD, SIG_DFL);
    on_exit(at_exit, NULL);
}

static void note_interruption(int number) {
    int kept_errno = errno;
    interruption = number;
    if (listener)
        kill(listener, SIGTERM);
    errno = kept_errno;
}

/* The handler makes a write fail that would otherwise wait for ever, as one to a pipe that nobody reads. */
void mv_catch_interruptions(pid_t reaper, bool under_debugger) {
    listener = reaper;
    for (size_t i = 0; i < G_N_ELEMENTS(interruptions); i++) {
        bool is_interrupt = interruptions[i] == SIGINT;
        sigaction(interruptions[i], NULL, &usual[i]);
        if (is_interrupt && under_debugger)
            signal(SIGINT, SIG_IGN);
        else if (is_interrupt || usual[i].sa_handler != SIG_IGN) /* as it is under nohup */
            sigaction(interruptions[i], &(struct sigaction){.sa_handler = note_interruption}, NULL);
    }
    if (seconds_given > 0) {
        gint64 microseconds = (gint64)(MIN(seconds_given, 1e8) * 1e6) + 1;
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = note_interruption, .sa_flags = SA_RESTART}, NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {microseconds / 1000000, microseconds % 1000000}}, NULL);
    }
}

void mv_interrupt_after(double seconds) {
    seconds_given = seconds;
}

void mv_release_interruptions(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(interruptions); i++)
        sigaction(interruptions[i], &usual[i], NULL);
}

int mv_await_reaper(void) {
    siginfo_t info;
    int status = 0;
    while (waitid(P_PID, (id_t)listener, &info, WEXITED | WNOWAIT) < 0 && errno == EINTR)
        continue;
    alarm(0);
    mv_release_interruptions();
    waitpid(listener, &status, 0); /* only now may its id go to another process */
    return status;
}

int mv_interruption(void) {
    return interruption;
}

void mv_die_of_any_interruption(void) {
    dies_of_any = true;
}
