/* Timers and signals. */
#include "tests/programs/race.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t rings, last_value;
static sigjmp_buf way_out;

static void count(int number) {
    (void)number;
    rings++;
}

static void note_value(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    last_value = info->si_value.sival_int;
}

static void jump(int number) {
    siglongjmp(way_out, number);
}

static void give_up(int number) {
    MPI_Abort(WORLD, number);
}

static void handle(int number, void (*handler)(int)) {
    assert(sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL) == 0);
}

static sigset_t mask(int how, int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    assert(sigprocmask(how, &set, NULL) == 0);
    return set;
}

static long number_argument(int at) {
    return strtol(arguments[at], NULL, 10);
}

static void cuts_sleeps_short(void) {
    struct timespec left;
    handle(SIGALRM, count);
    assert(alarm(100) == 0 && sleep(30) == 0 && alarm(10 + rank) == 70);
    assert(nanosleep(&(struct timespec){20, 500000000}, &left) == -1 && errno == EINTR);
    assert(rings == 1 && left.tv_sec == 10 - rank);
    double start = MPI_Wtime();
    alarm(7);
    assert(pause() == -1 && errno == EINTR && rings == 2 && MPI_Wtime() - start >= 7);
    ualarm(1000, 0);
    assert(poll(NULL, 0, -1) == -1 && rings == 3);
    race();
    alarm(1); /* is still set at the end */
}

static void repeats(void) {
    struct itimerval times = {{0, 100000L * (rank + 1)}, {0, 100000L * (rank + 1)}};
    struct timespec left = {1, 250000000};
    handle(SIGALRM, count);
    handle(SIGPROF, give_up);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {1, 0}}, NULL);
    setitimer(ITIMER_REAL, &times, NULL);
    while (nanosleep(&left, &left) != 0)
        continue;
    assert(rings == 12 / (rank + 1));
    assert(getitimer(ITIMER_REAL, &times) == 0 && times.it_interval.tv_usec == 100000L * (rank + 1));
    assert(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1000000}}, NULL) == -1 && errno == EINVAL);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    alarm(0);
    race();
}

static void posix_timers(void) {
    timer_t timer;
    siginfo_t info;
    struct itimerspec times = {0};
    sigset_t set = mask(SIG_BLOCK, SIGRTMIN), pending;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = rank + 5};
    assert(timer_create(CLOCK_REALTIME, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){{2, 0}, {2, 0}}, NULL);
    assert(sigtimedwait(&set, &info, &(struct timespec){1, 0}) == -1 && errno == EAGAIN);
    assert(sleep(6) == 0 && sigpending(&pending) == 0 && sigismember(&pending, SIGRTMIN));
    assert(sigwaitinfo(&set, &info) == SIGRTMIN && info.si_value.sival_int == rank + 5 && timer_getoverrun(timer) == 2);
    clock_gettime(CLOCK_REALTIME, &times.it_value);
    times.it_value.tv_sec += 60;
    timer_settime(timer, TIMER_ABSTIME, &times, NULL);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = note_value, .sa_flags = SA_SIGINFO}, NULL);
    sigemptyset(&set);
    assert(sigsuspend(&set) == -1 && last_value == rank + 5 && time(NULL) >= times.it_value.tv_sec);
    assert(timer_delete(timer) == 0 && timer_gettime(timer, &times) == -1);
    race();
}

static void own_dispositions(void) {
    int ends[2];
    assert(signal(SIGUSR1, rank == 1 ? SIG_IGN : count) == SIG_DFL);
    if (rank == 2)
        mask(SIG_BLOCK, SIGUSR1);
    MPI_Barrier(WORLD);
    assert(raise(SIGUSR1) == 0 && kill(getpid(), SIGUSR1) == 0);
    MPI_Barrier(WORLD);
    assert(rings == (rank == 0 ? 2 : 0));
    mask(SIG_UNBLOCK, SIGUSR1);
    assert(rings == (rank == 0 ? 2 : rank - 1));
    rings = 0;
    signal(SIGPIPE, rank ? count : SIG_IGN);
    assert(pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "x", 1) == -1 && errno == EPIPE);
    assert(rings == (rank > 0));
    race();
}

static void hears_of_children(void) {
    sigset_t none;
    sigemptyset(&none);
    handle(SIGCHLD, count);
    handle(SIGUSR2, SIG_IGN);
    mask(SIG_BLOCK, SIGCHLD);
    alarm(100);
    pid_t child = rank == 1 ? fork() : -1;
    if (child == 0)
        _exit(raise(SIGUSR2) + 3);
    int status = 0;
    if (rank == 1)
        assert(sigsuspend(&none) == -1 && waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 3);
    MPI_Barrier(WORLD);
    mask(SIG_UNBLOCK, SIGCHLD);
    assert(rings == (rank == 1));
}

static void computes(void) {
    handle(SIGALRM, count);
    double start = MPI_Wtime();
    ualarm(5000, 0);
    while (!rings)
        continue;
    assert(MPI_Wtime() - start >= 0.005);
    handle(SIGALRM, jump);
    for (volatile int round = 0; round < 2; round++) {
        if (sigsetjmp(way_out, 1) != 0)
            continue;
        ualarm(5000, 0);
        for (;;)
            last_value++;
    }
    race();
}

static void blocks_in_kernel(void) {
    int ends[2];
    char byte;
    handle(SIGALRM, count);
    assert(pipe(ends) == 0 && ualarm(2000, 0) == 0);
    assert(read(ends[0], &byte, 1) == -1 && errno == EINTR && rings == 1);
    ualarm(20000, 0);
    MPI_Barrier(WORLD);
    if (rings == 1)
        assert(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1) == -1 && rings == 2);
    ualarm(20000, 0);
    MPI_Barrier(WORLD);
    if (rings == 2)
        assert(read(ends[0], &byte, 1) == -1 && rings == 3);
    race();
}

static void reads_clock(void) {
    handle(SIGALRM, count);
    ualarm(10000, 0);
    for (double start = MPI_Wtime(); MPI_Wtime() - start < 0.02;)
        continue;
    assert(rings == 1);
    ualarm(10000, 0);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 50;)
        continue;
    assert(rings == 2);
    race();
}

static void exchanges(void) {
    handle(SIGALRM, count);
    ualarm(10000 * (rank + 1), 0);
    for (int done = 0; !done;)
        MPI_Allreduce(&(int){rings}, &done, 1, MPI_INT, MPI_MIN, WORLD);
    race();
}

/* For so many milliseconds, with so many microseconds of sleep, and with a count or without. */
static void polls(void) {
    long milliseconds = number_argument(0), nap = number_argument(1), step = number_argument(2);
    handle(SIGALRM, count);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000}}, NULL);
    for (int found; !rings; last_value += (int)step) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
        if (nap)
            usleep((useconds_t)nap);
    }
    MPI_Barrier(WORLD);
}

static void set_watchdog(void) {
    if (strcmp(arguments[0], "handled") == 0)
        handle(SIGALRM, give_up);
    alarm(20);
}

/* Rank 0 waits in loops of each kind, and rank 1 takes its time. */
static void is_watched(void) {
    set_watchdog();
    for (int kind = 0; kind < 3; kind++) {
        int found = 0;
        for (int i = 0; rank == 1 && i < (kind == 0 ? 20000 : 0); i++)
            MPI_Iprobe(0, 1, WORLD, &found, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
        for (; rank == 0 && !found; last_value += kind > 0) {
            MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
            if (kind == 1)
                usleep(500000);
            if (kind == 2)
                MPI_Wtime();
        }
        if (rank == 0)
            MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < 30000; i++)
        MPI_Wtime();
    assert(alarm(0) >= 15);
}

static void outwaits_long_timer(void) {
    int is_polling = strcmp(arguments[0], "polls") == 0;
    handle(SIGALRM, count);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {2, 100000}}, NULL);
    double start = MPI_Wtime();
    for (int found; MPI_Wtime() - start < 3 && !rings;)
        if (is_polling)
            MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
    assert(rings == 1);
    assert(is_polling || (MPI_Wtime() - start > 2 && MPI_Wtime() - start < 2.2));
}

static void waits_time_out(void) {
    int ends[2];
    fd_set readable;
    sem_t empty;
    struct timespec deadline;
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    assert(pipe(ends) == 0 && sem_init(&empty, 0, 0) == 0);
    double start = MPI_Wtime();
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    assert(select(ends[0] + 1, &readable, NULL, NULL, &(struct timeval){0, 10000}) == 0);
    assert(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 10) == 0);
    assert(MPI_Wtime() - start >= 0.02);
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 100;
    assert(sem_timedwait(&empty, &deadline) == -1 && errno == ETIMEDOUT);
    deadline.tv_sec += 100;
    pthread_mutex_lock(&mutex);
    assert(pthread_cond_timedwait(&condition, &mutex, &deadline) == ETIMEDOUT);
    assert(MPI_Wtime() - start > 200 && MPI_Wtime() - start < 201);
    race();
}

static void opens_timerfd(void) {
    timerfd_create(CLOCK_MONOTONIC, 0);
}

static void is_stuck(void) {
    set_watchdog();
    for (int found = 0; !found;)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

static void oversleeps(void) {
    alarm(20);
    sleep(rank == 1 ? 21 : 19); /* oversleeps */
    alarm(0);
}

int main(int argc, char **argv) {
    return run_scenario(argc, argv,
                        (scenario[]){SCENARIO(cuts_sleeps_short),
                                     SCENARIO(repeats),
                                     SCENARIO(posix_timers),
                                     SCENARIO(own_dispositions),
                                     SCENARIO(hears_of_children),
                                     SCENARIO(computes),
                                     SCENARIO(blocks_in_kernel),
                                     SCENARIO(reads_clock),
                                     SCENARIO(exchanges),
                                     SCENARIO(polls),
                                     SCENARIO(is_watched),
                                     SCENARIO(outwaits_long_timer),
                                     SCENARIO(waits_time_out),
                                     SCENARIO(opens_timerfd),
                                     SCENARIO(is_stuck),
                                     SCENARIO(oversleeps),
                                     {0}});
}
