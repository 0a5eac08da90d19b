/* Ranks that start processes, send signals and close descriptors, for test_processes.py. */
#include "tests/programs/outside.h"
#include "tests/programs/scenario.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int always = 1, handled;

/* So that a check has several executions. */
static void race(void) {
    for (int i = 1; rank == 0 && i < size; i++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank > 0)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
}

static void expect_exit(pid_t child, int code) {
    int status = -1;
    MPI_Barrier(WORLD);
    assert(wait(&status) == child && WIFEXITED(status) && WEXITSTATUS(status) == code);
}

static void children(void) {
    pid_t child = fork();
    if (child == 0)
        exit(10 + rank);
    expect_exit(child, 10 + rank);
    child = vfork();
    if (child == 0) {
        execl("/bin/sh", "sh", "-c", "exit 5", NULL);
        _exit(1);
    }
    expect_exit(child, 5);
    assert(posix_spawnp(&child, "false", NULL, NULL, (char *[]){"false", NULL}, environ) == 0);
    expect_exit(child, 1);
    assert(wait(NULL) == -1 && WEXITSTATUS(system("exit 3")) == 3);
    FILE *pipe = popen("echo x", "r");
    assert(fgetc(pipe) == 'x' && pclose(pipe) != -1);
    race();
}

static void child_crashes(void) {
    int status = 0;
    if (fork() == 0)
        abort();
    assert(wait(&status) > 0 && WTERMSIG(status) == SIGABRT);
}

/* It holds every pipe that the rank has, and ends by itself should the test fail. */
static void leave_daemon(void) {
    if (fork() == 0) {
        setsid();
        signal(SIGTERM, SIG_IGN);
        if (fork() == 0)
            sleep(300);
        _exit(0);
    }
    assert(wait(NULL) > 0 && system("sleep 300 &") == 0);
}

static void daemons(void) {
    leave_daemon();
    race();
}

static void daemon_and_loop(void) {
    leave_daemon();
    MPI_Barrier(WORLD);
    mark_outside("ready");
    while (always)
        continue; /* daemon_and_loop */
}

static void child_calls_mpi(void) {
    if (rank == 1 && fork() == 0)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD); /* child_calls_mpi */
    wait(NULL);
    race();
}

static void execs(void) {
    if (rank == 1)
        execlp("true", "true", NULL); /* execs */
}

static void closes_all(void) {
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        close(descriptor);
    closefrom(3);
    race();
    SAY("%s", "still here");
}

static void replaces_all(void) {
    for (int descriptor = 3; descriptor < 64; descriptor++)
        dup2(STDERR_FILENO, descriptor); /* replaces_all */
}

static void raises(void) {
    if (rank == 1)
        kill(getpid(), (int)strtol(arguments[0], NULL, 10)); /* raises */
}

static void handle(int number) {
    handled = number;
}

static void handles(void) {
    assert(signal(SIGTERM, handle) == SIG_DFL && raise(SIGTERM) == 0 && handled == SIGTERM);
    signal(SIGTERM, SIG_DFL);
}

static void signals_group(void) {
    kill(0, SIGCONT); /* signals_group */
}

static void breaks_pipe(void) {
    int ends[2];
    assert(pipe(ends) == 0 && close(ends[0]) == 0);
    handled = rank == 1 && write(ends[1], "x", 1) == 1; /* breaks_pipe */
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(children),
                                     SCENARIO(child_crashes),
                                     SCENARIO(daemons),
                                     SCENARIO(daemon_and_loop),
                                     SCENARIO(child_calls_mpi),
                                     SCENARIO(execs),
                                     SCENARIO(closes_all),
                                     SCENARIO(replaces_all),
                                     SCENARIO(raises),
                                     SCENARIO(handles),
                                     SCENARIO(signals_group),
                                     SCENARIO(breaks_pipe),
                                     {0}});
}
