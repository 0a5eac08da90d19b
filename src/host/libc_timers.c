/* The calls with which a copy sets its timers. */
#include "host/signal_points.h"
#include "host/timers.h"

#include <errno.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { MILLION = 1000000, INTERVAL_TIMERS = 3 };

static int invalid(void) {
    errno = EINVAL;
    return -1;
}

/* `times` and `old` may be NULL. */
static int exchange(intptr_t id, int flags, const struct itimerspec *times, struct itimerspec *old) {
    if (!mv_timer_at(id) || (times && (!mv_is_valid_time(&times->it_value) || !mv_is_valid_time(&times->it_interval))))
        return invalid();
    int64_t left = times ? mv_nanoseconds_in(times->it_value) : 0;
    bool is_absolute = left > 0 && flags & TIMER_ABSTIME;
    if (is_absolute)
        left = mv_time_until(mv_timer_at(id)->clock, times->it_value);
    mv_timers_catch_up();
    mv_timer *timer = mv_timer_at(id);
    if (!timer) /* a handler has deleted it */
        return invalid();
    struct itimerspec was = {mv_timespec_of(timer->interval), mv_timespec_of(timer->left)};
    if (times)
        mv_timer_set(timer, is_absolute ? MV_MAX(left, 1) : left, mv_nanoseconds_in(times->it_interval));
    if (old)
        *old = was;
    if (is_absolute && left <= 0)
        mv_timers_sleep(1);
    return 0;
}

static struct timespec widened(struct timeval time) {
    return (struct timespec){time.tv_sec, time.tv_usec >= 0 && time.tv_usec < MILLION ? time.tv_usec * 1000 : -1};
}

/* Upwards, since 0 would mean that it is not set. */
static struct timeval rounded(struct timespec time) {
    time = mv_timespec_of(mv_nanoseconds_in(time) + 999);
    return (struct timeval){time.tv_sec, time.tv_nsec / 1000};
}

static int exchange_interval_timer(int which, const struct itimerval *times, struct itimerval *old) {
    struct itimerspec wide, was;
    if (times)
        wide = (struct itimerspec){widened(times->it_interval), widened(times->it_value)};
    if (which >= INTERVAL_TIMERS || exchange(which, 0, times ? &wide : NULL, &was) != 0)
        return invalid();
    if (old)
        *old = (struct itimerval){rounded(was.it_interval), rounded(was.it_value)};
    return 0;
}

MV_EXPORT int setitimer(__itimer_which_t which, const struct itimerval *times, struct itimerval *old) {
    if (!mv_running)
        return MV_REAL(setitimer)(which, times, old);
    return exchange_interval_timer((int)which, times ? times : &(struct itimerval){0}, old);
}

MV_EXPORT int getitimer(__itimer_which_t which, struct itimerval *times) {
    return mv_running ? exchange_interval_timer((int)which, NULL, times) : MV_REAL(getitimer)(which, times);
}

MV_EXPORT unsigned alarm(unsigned seconds) {
    struct itimerval old = {0};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = seconds}, &old);
    return (unsigned)old.it_value.tv_sec + (old.it_value.tv_usec >= (old.it_value.tv_sec ? MILLION / 2 : 1));
}

MV_EXPORT useconds_t ualarm(useconds_t microseconds, useconds_t interval) {
    struct itimerval old;
    if (setitimer(ITIMER_REAL, &(struct itimerval){{0, interval}, {0, microseconds}}, &old) != 0)
        return (useconds_t)-1;
    return (useconds_t)(old.it_value.tv_sec * MILLION + old.it_value.tv_usec);
}

MV_EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer) {
    if (!mv_running)
        return MV_REAL(timer_create)(clock, event, timer);
    if (event && event->sigev_notify == SIGEV_THREAD)
        mv_process_refuse("a timer that starts a thread");
    bool is_silent = event && event->sigev_notify == SIGEV_NONE;
    siginfo_t signal = {.si_signo = is_silent ? 0 : event ? event->sigev_signo : SIGALRM, .si_code = SI_TIMER};
    if (clock_getres(clock, NULL) != 0 || (!is_silent && (signal.si_signo <= 0 || signal.si_signo >= NSIG)))
        return invalid();
    intptr_t id = mv_timer_create(clock, &signal);
    *timer = (timer_t)id;
    mv_timer_at(id)->signal.si_value = event ? event->sigev_value : (union sigval){.sival_ptr = *timer};
    return 0;
}

/* -1 unless timer_create has given it. */
static intptr_t id_of(timer_t timer) {
    return (intptr_t)timer >= INTERVAL_TIMERS ? (intptr_t)timer : -1;
}

MV_EXPORT int timer_settime(timer_t timer, int flags, const struct itimerspec *times, struct itimerspec *old) {
    if (!mv_running)
        return MV_REAL(timer_settime)(timer, flags, times, old);
    return times ? exchange(id_of(timer), flags, times, old) : invalid();
}

MV_EXPORT int timer_gettime(timer_t timer, struct itimerspec *times) {
    return mv_running ? exchange(id_of(timer), 0, NULL, times) : MV_REAL(timer_gettime)(timer, times);
}

MV_EXPORT int timer_getoverrun(timer_t timer) {
    if (!mv_running)
        return MV_REAL(timer_getoverrun)(timer);
    return mv_timer_at(id_of(timer)) ? mv_timer_at(id_of(timer))->overrun : invalid();
}

MV_EXPORT int timer_delete(timer_t timer) {
    if (!mv_running)
        return MV_REAL(timer_delete)(timer);
    if (exchange(id_of(timer), 0, &(struct itimerspec){0}, NULL) != 0)
        return -1;
    mv_timer_at(id_of(timer))->exists = false;
    return 0;
}

/* The kernel would run it in real time, which no clock of the copy's shows. */
MV_EXPORT int timerfd_create(clockid_t clock, int flags) {
    if (mv_running)
        mv_process_refuse("timerfd_create; use timer_create or clock_nanosleep");
    return MV_REAL(timerfd_create)(clock, flags);
}
