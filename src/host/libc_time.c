/* Clocks and sleeps, in the engine's time. */
#include "host/process.h"
#include "host/watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

enum { BILLION = 1000000000, MILLION = 1000000 };
/* Every run starts at midnight on 1 January 2020, UTC. */
#define FIRST_SECOND 1577836800

static struct timespec read_clock(time_t start) {
    mv_watch_point();
    long long nanoseconds = (long long)(MV_MIN(mv_hooks->read_clock(), 9e9) * BILLION + 0.5);
    return (struct timespec){start + (time_t)(nanoseconds / BILLION), (long)(nanoseconds % BILLION)};
}

static struct timeval in_microseconds(struct timespec time) {
    return (struct timeval){time.tv_sec, time.tv_nsec / 1000};
}

static double seconds_in(const struct timespec *time) {
    return (double)time->tv_sec + (double)time->tv_nsec / BILLION;
}

static time_t start_of(clockid_t clock) {
    return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI ? FIRST_SECOND : 0;
}

MV_EXPORT int clock_gettime(clockid_t clock, struct timespec *time) {
    if (!mv_running)
        return MV_REAL(clock_gettime)(clock, time);
    *time = read_clock(start_of(clock));
    return 0;
}

double mv_host_real_seconds(int clock) {
    struct timespec time;
    MV_REAL(clock_gettime)(clock, &time);
    return seconds_in(&time);
}

MV_EXPORT int timespec_get(struct timespec *time, int base) {
    return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

MV_EXPORT int gettimeofday(struct timeval *time, void *zone) {
    int result = MV_REAL(gettimeofday)(time, zone);
    if (mv_running)
        *time = in_microseconds(read_clock(FIRST_SECOND));
    return result;
}

MV_EXPORT time_t time(time_t *result) {
    time_t now = mv_running ? read_clock(FIRST_SECOND).tv_sec : MV_REAL(time)(NULL);
    if (result)
        *result = now;
    return now;
}

/* An MPI process spins while it waits, so its processor time is its elapsed time. */
MV_EXPORT clock_t clock(void) {
    return mv_running ? (clock_t)(mv_hooks->read_clock() * CLOCKS_PER_SEC) : MV_REAL(clock)();
}

MV_EXPORT clock_t times(struct tms *spent) {
    if (!mv_running)
        return MV_REAL(times)(spent);
    clock_t ticks = (clock_t)(mv_hooks->read_clock() * (double)sysconf(_SC_CLK_TCK));
    if (spent)
        *spent = (struct tms){.tms_utime = ticks};
    return ticks;
}

MV_EXPORT int getrusage(__rusage_who_t who, struct rusage *usage) {
    if (!mv_running || who == RUSAGE_CHILDREN)
        return MV_REAL(getrusage)(who, usage);
    *usage = (struct rusage){.ru_utime = in_microseconds(read_clock(0))};
    return 0;
}

static int pause_for(double seconds) {
    mv_watch_point();
    mv_hooks->sleep(MV_MAX(seconds, 0));
    return 0;
}

static bool is_valid(const struct timespec *time) {
    return time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < BILLION;
}

MV_EXPORT unsigned sleep(unsigned seconds) {
    return mv_running ? (unsigned)pause_for(seconds) : MV_REAL(sleep)(seconds);
}

MV_EXPORT int usleep(useconds_t microseconds) {
    return mv_running ? pause_for((double)microseconds / MILLION) : MV_REAL(usleep)(microseconds);
}

MV_EXPORT int nanosleep(const struct timespec *time, struct timespec *left) {
    return mv_running && is_valid(time) ? pause_for(seconds_in(time)) : MV_REAL(nanosleep)(time, left);
}

MV_EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *left) {
    if (!mv_running || !is_valid(time))
        return MV_REAL(clock_nanosleep)(clock, flags, time, left);
    if (!(flags & TIMER_ABSTIME))
        return pause_for(seconds_in(time));
    return pause_for(seconds_in(&(struct timespec){time->tv_sec - start_of(clock), time->tv_nsec}) -
                     mv_hooks->read_clock());
}

/* With nothing to watch, these two are sleeps. */
MV_EXPORT int select(int count, fd_set *readable, fd_set *writable, fd_set *failed, struct timeval *time) {
    if (mv_running && time && (count == 0 || (!readable && !writable && !failed)))
        return pause_for((double)time->tv_sec + (double)time->tv_usec / MILLION);
    return MV_REAL(select)(count, readable, writable, failed, time);
}

MV_EXPORT int poll(struct pollfd *watched, nfds_t count, int milliseconds) {
    if (mv_running && count == 0 && milliseconds >= 0)
        return pause_for(milliseconds / 1e3);
    return MV_REAL(poll)(watched, count, milliseconds);
}

static struct tm *calendar_buffer(void) {
    static struct tm outside_copies;
    if (mv_running && !mv_running->calendar)
        mv_running->calendar = MV_NEW(struct tm);
    return mv_running ? mv_running->calendar : &outside_copies;
}

MV_EXPORT struct tm *localtime(const time_t *time) {
    tzset();
    return localtime_r(time, calendar_buffer());
}

MV_EXPORT struct tm *gmtime(const time_t *time) {
    return gmtime_r(time, calendar_buffer());
}
