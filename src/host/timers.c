#include "host/timers.h"

#include "base/hash.h"
#include "host/signal_points.h"
#include "host/signals.h"
#include "host/threads/idling.h"
#include "host/watch.h"

#include <limits.h>
#include <sys/wait.h>

enum {
    LONGEST_SHORT_TIMER = 2 * MV_BILLION,
    COST_OF_A_READ = 100, /* of a logical clock */
    COST_OF_A_HELD_READ = 1000,
    REAL_NAP = 1000000,
    /* Computing is measured in ticks, of which the first may have come at once. */
    MARGIN = MV_NANOSECONDS_BETWEEN_LOOKS,
};

typedef struct mv_timers {
    MV_ARRAY(mv_timer) all;
    int set_count;
    bool follows_clock; /* which they have last seen at... */
    int64_t seen;
    int64_t owed;     /* to a logical clock, so that it is not behind a timer that rings */
    int64_t computed; /* really, since time last passed for them */
} mv_timers;

/* How some time passes, and what ends it besides signals that are delivered. */
typedef struct course {
    mv_passage passage;
    bool is_asleep;
    mv_signal_set awaited;
} course;

#define EACH_SET(timer, own)                                                                              \
    for (mv_timer * (timer) = (own)->all.items; (timer) < (own)->all.items + (own)->all.count; (timer)++) \
        if ((timer)->left > 0)

static void add_timer(mv_timers *own, clockid_t clock, int number) {
    MV_PUSH(own->all, (mv_timer){.exists = true, .clock = clock, .signal = {.si_signo = number, .si_code = SI_KERNEL}});
}

static mv_timers *own_timers(void) {
    if (mv_running->timers)
        return mv_running->timers;
    mv_timers *own = MV_NEW(mv_timers);
    add_timer(own, CLOCK_MONOTONIC, SIGALRM);
    add_timer(own, CLOCK_PROCESS_CPUTIME_ID, SIGVTALRM);
    add_timer(own, CLOCK_PROCESS_CPUTIME_ID, SIGPROF);
    mv_own_signals();
    return mv_running->timers = own;
}

mv_timer *mv_timer_at(intptr_t id) {
    mv_timers *own = own_timers();
    return id >= 0 && id < own->all.count && own->all.items[id].exists ? &own->all.items[id] : NULL;
}

int mv_timer_create(clockid_t clock, const siginfo_t *signal) {
    mv_timers *own = own_timers();
    int id = 0;
    while (mv_timer_at(id))
        id++;
    if (id == own->all.count)
        add_timer(own, clock, 0);
    own->all.items[id] = (mv_timer){.exists = true, .clock = clock, .signal = *signal};
    own->all.items[id].signal.si_timerid = id;
    return id;
}

bool mv_timers_are_set(void) {
    return mv_running && mv_running->timers && mv_running->timers->set_count > 0;
}

static int64_t engine_clock(void) {
    double seconds = mv_hooks->read_clock();
    return (int64_t)(MV_MIN(seconds, 9e9) * MV_BILLION + 0.5);
}

void mv_timer_set(mv_timer *timer, int64_t left, int64_t interval) {
    mv_timers *own = own_timers();
    if (own->set_count == 0 && left > 0) {
        own->owed = own->computed = 0;
        own->follows_clock = !mv_the_signal_client->has_logical_clock();
        own->seen = own->follows_clock ? engine_clock() : 0;
    }
    own->set_count += (left > 0) - (timer->left > 0);
    timer->left = timer->length = left;
    timer->interval = left > 0 ? interval : 0;
    timer->computed = timer->leapt = timer->overrun = 0;
    mv_signals_limit_blocking(mv_timers_patience());
}

static mv_effect effect_of(const mv_timer *timer) {
    return timer->signal.si_signo ? mv_signal_effect(timer->signal.si_signo) : MV_IS_IGNORED;
}

static bool counts_for(const mv_timer *timer, course way) {
    bool is_of_processor =
        timer->clock < 0 || timer->clock == CLOCK_PROCESS_CPUTIME_ID || timer->clock == CLOCK_THREAD_CPUTIME_ID;
    if (way.is_asleep && is_of_processor)
        return false;
    return way.passage == MV_SURELY ||
           (timer->length <= LONGEST_SHORT_TIMER && (way.passage == MV_IN_SPIN || effect_of(timer) != MV_IS_FATAL));
}

static bool interrupts(const mv_timer *timer, course way) {
    mv_effect effect = effect_of(timer);
    return effect == MV_IS_HANDLED || effect == MV_IS_FATAL ||
           (effect == MV_IS_BLOCKED && way.awaited & MV_SIGNAL_BIT(timer->signal.si_signo));
}

static int64_t until_interruption(course way) {
    int64_t soonest = MV_FOR_EVER;
    if (!mv_timers_are_set())
        return soonest;
    EACH_SET(timer, mv_running->timers) {
        if (counts_for(timer, way) && interrupts(timer, way))
            soonest = MV_MIN(soonest, timer->left);
    }
    return soonest;
}

static void expire(mv_timers *own, mv_timer *timer, int64_t late) {
    siginfo_t signal = timer->signal;
    timer->left = timer->interval ? timer->interval - late % timer->interval : 0;
    timer->length = timer->interval;
    timer->computed = timer->leapt = 0;
    own->set_count -= timer->left == 0;
    if (signal.si_code == SI_TIMER && timer->interval)
        signal.si_overrun = (int)MV_MIN(late / timer->interval, INT_MAX);
    if (signal.si_signo)
        timer->overrun = mv_signal_send(&signal);
}

static void sleep_in_engine(int64_t length) {
    if (mv_running->timers)
        mv_running->timers->seen += MV_MIN(length, MV_FOR_EVER - mv_running->timers->seen);
    mv_hooks->sleep((double)length / MV_BILLION);
    mv_thread_idle(length > 0 ? MV_HAS_SLEPT : MV_YIELDS);
}

/* Leaves the signals pending. */
static void count_down(int64_t length, course way) {
    if (!mv_timers_are_set())
        return;
    mv_timers *own = mv_running->timers;
    bool has_rung = false;
    own->computed = 0;
    EACH_SET(timer, own) {
        if (!counts_for(timer, way))
            continue;
        has_rung |= timer->left <= length;
        if (timer->left <= length)
            expire(own, timer, length - timer->left);
        else
            timer->left -= length;
    }
    if (!has_rung)
        return;
    if (own->owed > 0)
        sleep_in_engine(own->owed);
    own->owed = 0;
    mv_signals_limit_blocking(mv_timers_patience());
}

/* Handlers are called for each expiry in time that has surely passed, but only once for a leap. */
static void pass(int64_t length, mv_passage passage) {
    course way = {.passage = passage};
    do {
        int64_t next = passage == MV_SURELY ? until_interruption(way) : MV_FOR_EVER, step = MV_MIN(length, next);
        count_down(step, way);
        length -= step;
        mv_signals_deliver(NULL);
    } while (length > 0 && mv_timers_are_set());
}

static void count(int64_t length, mv_passage passage) {
    if (mv_timers_are_set())
        mv_running->timers->owed += length;
    pass(length, passage);
}

void mv_timers_count(double seconds, mv_passage passage) {
    count((int64_t)(seconds * MV_BILLION), passage);
}

static bool holds_clock(const mv_timer *timer) {
    return timer->length > LONGEST_SHORT_TIMER && timer->leapt >= timer->left;
}

double mv_timers_limit_leap(double seconds) {
    if (!mv_timers_are_set())
        return seconds;
    int64_t wanted = (int64_t)(seconds * MV_BILLION), leap = wanted;
    EACH_SET(timer, mv_running->timers) {
        if (timer->length > LONGEST_SHORT_TIMER)
            leap = MV_MIN(leap, MV_MAX(timer->left - timer->leapt, 1));
    }
    EACH_SET(timer, mv_running->timers) {
        timer->leapt += leap;
    }
    return leap == wanted ? seconds : (double)leap / MV_BILLION;
}

static int64_t cost_of_a_read(const mv_timers *own) {
    EACH_SET(timer, own) {
        if (holds_clock(timer))
            return COST_OF_A_HELD_READ;
    }
    return COST_OF_A_READ;
}

/* A loop that has ended although the clock was held has not waited for it, so its leaps meant nothing. */
void mv_timers_disregard_clock(void) {
    if (!mv_timers_are_set())
        return;
    mv_running->timers->follows_clock = false;
    EACH_SET(timer, mv_running->timers) {
        if (holds_clock(timer))
            timer->leapt = 0;
    }
}

void mv_timers_skip_ahead(void) {
    int64_t next = until_interruption((course){.awaited = ~(mv_signal_set)0});
    if (next < MV_FOR_EVER)
        count(next, MV_SURELY);
}

int64_t mv_timers_read_clock(void) {
    int64_t now = engine_clock();
    mv_timers *own = mv_running->timers;
    if (!mv_running->signals)
        return now;
    if (!mv_timers_are_set()) {
        mv_signals_deliver(NULL);
        return now;
    }
    int64_t passed = own->follows_clock ? MV_MAX(now - own->seen, 0) : 0;
    bool is_logical = mv_the_signal_client->has_logical_clock();
    own->seen = now;
    own->follows_clock = true;
    pass(passed, is_logical ? mv_the_signal_client->passage(false) : MV_SURELY);
    if (is_logical)
        pass(cost_of_a_read(own), MV_SURELY);
    return now;
}

void mv_timers_catch_up(void) {
    if (mv_timers_are_set())
        mv_timers_read_clock();
    else
        mv_signals_deliver(NULL);
}

static bool has_running_child(void) {
    for (int i = 0; i < mv_running->children.count; i++) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)mv_running->children.items[i], &info, WEXITED | WNOHANG | WNOWAIT) == 0 && !info.si_pid)
            return true;
    }
    return false;
}

static bool is_woken(uint64_t handled, course way) {
    mv_signals_deliver(NULL);
    return !mv_running || mv_running->signals->handled != handled || mv_signals_pending() & way.awaited;
}

/* What only another process can end goes by in real time as well. */
static int64_t rest(int64_t length, course way, uint64_t handled, bool minds_children) {
    do {
        bool has_child = minds_children && has_running_child();
        if (is_woken(handled, way))
            return length;
        int64_t next = until_interruption(way), step = MV_MIN(length, next);
        if (has_child || step == MV_FOR_EVER) {
            step = MV_MIN(step, REAL_NAP);
            MV_REAL(nanosleep)(&(struct timespec){0, step}, NULL);
        }
        mv_watch_point();
        sleep_in_engine(step);
        count_down(step, way);
        length -= length == MV_FOR_EVER ? 0 : step;
    } while (length > 0);
    mv_signals_deliver(NULL);
    return 0;
}

static course course_of_sleep(mv_signal_set awaited) {
    bool is_logical = mv_the_signal_client->has_logical_clock();
    if (!is_logical)
        mv_timers_catch_up();
    return (course){is_logical ? mv_the_signal_client->passage(true) : MV_SURELY, .is_asleep = true, awaited};
}

int64_t mv_timers_sleep(int64_t length) {
    if (!mv_running->signals) {
        mv_watch_point();
        sleep_in_engine(length);
        return 0;
    }
    course way = course_of_sleep(0);
    return rest(length, way, mv_running->signals->handled, false);
}

int64_t mv_timers_await(int64_t length, mv_signal_set awaited) {
    uint64_t handled = mv_own_signals()->handled;
    course way = course_of_sleep(awaited);
    if (length == MV_FOR_EVER)
        way.passage = MV_SURELY;
    return rest(length, way, handled, true);
}

int64_t mv_timers_await_with(int64_t length, const sigset_t *mask) {
    mv_signals *own = mv_own_signals();
    mv_signal_set blocked = own->blocked;
    uint64_t handled = own->handled;
    mv_signals_block(mv_signals_in(mask));
    int64_t left = own->handled == handled ? mv_timers_await(length, 0) : MV_MAX(length, 1);
    mv_signals_block(blocked);
    return left;
}

static bool is_overdue(const mv_timers *own, const mv_timer *timer) {
    return own->computed - MARGIN >= timer->left || timer->computed - MARGIN >= timer->length;
}

/* The time that is left of the first overdue timer, or MV_FOR_EVER. */
static int64_t until_overdue(const mv_timers *own) {
    int64_t soonest = MV_FOR_EVER;
    EACH_SET(timer, own) {
        if (is_overdue(own, timer))
            soonest = MV_MIN(soonest, timer->left);
    }
    return soonest;
}

bool mv_timers_note_computing(int64_t length) {
    mv_timers *own = mv_running->timers;
    if (!mv_timers_are_set())
        return false;
    own->computed += length;
    EACH_SET(timer, own) {
        timer->computed += length;
    }
    return until_overdue(own) < MV_FOR_EVER;
}

void mv_timers_ring_overdue(bool was_blocked, void *context) {
    mv_timers *own = mv_running->timers;
    course way = {.is_asleep = was_blocked};
    if (!was_blocked && !mv_the_signal_client->has_logical_clock() && mv_timers_are_set() &&
        until_overdue(own) < MV_FOR_EVER) {
        int64_t computed = own->computed, before = own->seen;
        own->computed = MV_MAX(computed - (mv_timers_read_clock() - before), 0); /* the engine may measure it too */
    }
    while (mv_timers_are_set()) {
        int64_t step = was_blocked ? until_interruption(way) : until_overdue(own), computed = own->computed;
        if (step == MV_FOR_EVER)
            return;
        sleep_in_engine(step);
        count_down(step, way);
        own->computed = MV_MAX(computed - step, 0);
        mv_signals_deliver(context);
        if (was_blocked)
            return;
    }
}

int64_t mv_timers_patience(void) {
    int64_t soonest = MV_FOR_EVER;
    if (!mv_timers_are_set())
        return soonest;
    EACH_SET(timer, mv_running->timers) {
        if (timer->signal.si_signo && counts_for(timer, (course){.is_asleep = true}))
            soonest = MV_MIN(soonest, timer->left + MARGIN);
    }
    return soonest;
}

static bool may_interrupt(const mv_timer *timer) {
    return effect_of(timer) == MV_IS_HANDLED || effect_of(timer) == MV_IS_BLOCKED;
}

bool mv_timers_may_interrupt(void) {
    if (!mv_timers_are_set())
        return false;
    EACH_SET(timer, mv_running->timers) {
        if (may_interrupt(timer))
            return true;
    }
    return false;
}

/* How long a fatal timer has left is no state: a loop that only it can end is a deadlock. */
uint64_t mv_timers_hash(uint64_t hash) {
    if (!mv_timers_are_set())
        return hash;
    EACH_SET(timer, mv_running->timers) {
        hash = mv_hash_word(hash, may_interrupt(timer) ? (uint64_t)timer->left : 0);
    }
    return hash;
}
