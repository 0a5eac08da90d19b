/* The signals that really come to the process, and how they break into a copy that reaches no point of delivery. */
#include "host/globals.h"
#include "host/libc_streams.h"
#include "host/signal_points.h"
#include "host/signals.h"
#include "host/stepping/stepper.h"
#include "host/timers.h"
#include "host/watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* Its handler runs on the copy's own stack, where the copy's handlers may wait, or leave by a jump. */
#define RELAY (SIGRTMAX - 1)
#define ENDINGS                                                                                        \
    (MV_SIGNAL_BIT(SIGINT) | MV_SIGNAL_BIT(SIGTERM) | MV_SIGNAL_BIT(SIGHUP) | MV_SIGNAL_BIT(SIGPIPE) | \
     MV_SIGNAL_BIT(SIGXFSZ))

enum { MOST_ARRIVALS = 64, EVERY_COPY = -1, NO_COPY = -2, TRIES_FOR_OWN_CODE = 10, SYSCALL_BYTES = 2 };

typedef struct arrival {
    siginfo_t info;
    int copy;
} arrival;

static struct {
    mv_signal_set caught, ignored; /* the latter as the process was started */
    arrival arrivals[MOST_ARRIVALS];
    volatile unsigned arrived;
    timer_t timer;
    int64_t limit; /* for which it is set, or 0 */
    bool has_relay, has_timer;
    bool is_stale; /* copies have switched since it was set */
    int tries;
} outside;

static bool may_break_in(void) {
    return mv_running && mv_running->alive && mv_running->signals && !mv_host_is_visiting() &&
           !mv_the_signal_client->is_in_call();
}

/* The instruction leaves its return address in RCX, and the kernel steps back over it to restart a call. */
static bool is_to_restart(const greg_t *registers) {
    const unsigned char *next = (const unsigned char *)registers[REG_RIP];
    return registers[REG_RCX] == registers[REG_RIP] + SYSCALL_BYTES && next[0] == 0x0f && next[1] == 0x05;
}

static bool has_failed_with(const greg_t *registers, int error) {
    return registers[REG_RCX] == registers[REG_RIP] && registers[REG_RAX] == -error;
}

/* A call of the C library may be mpiverse's own, so the program's code is waited for, for a while. */
static bool is_good_spot(const ucontext_t *context, bool was_blocked) {
    const greg_t *registers = context->uc_mcontext.gregs;
    mv_spot spot = mv_spot_of(context);
    if (was_blocked || has_failed_with(registers, EPIPE) || has_failed_with(registers, EFBIG))
        return true;
    return spot == MV_IN_PROGRAM || (spot == MV_IN_RUNTIME && ++outside.tries > TRIES_FOR_OWN_CODE);
}

static void break_in(ucontext_t *context, bool is_out_of_patience) {
    greg_t *registers = context->uc_mcontext.gregs;
    bool was_blocked = is_to_restart(registers) || has_failed_with(registers, EINTR);
    if (!may_break_in() || (is_out_of_patience && !was_blocked) || !is_good_spot(context, was_blocked))
        return;
    mv_stepper_leave(context);
    const mv_signals *own = mv_running->signals;
    uint64_t handled = own->handled;
    outside.tries = 0;
    mv_signals_deliver(context);
    if (own->handled == handled)
        mv_timers_ring_overdue(is_out_of_patience, context);
    if (own->handled != handled && !own->restarts && is_to_restart(registers)) {
        registers[REG_RIP] += SYSCALL_BYTES;
        registers[REG_RAX] = -EINTR;
    }
}

static void on_relay(int number, siginfo_t *info, void *context) {
    (void)number;
    int kept_errno = errno;
    if (info->si_code == SI_TIMER)
        outside.limit = 0; /* first, since other copies may run before the rest */
    if (info->si_code != SI_TIMER || !outside.is_stale)
        break_in(context, info->si_code == SI_TIMER);
    if (info->si_code == SI_TIMER)
        mv_signals_limit_blocking(mv_timers_patience());
    errno = kept_errno;
}

static void catch_on_own_stack(int number, void (*handler)(int, siginfo_t *, void *), struct sigaction *old) {
    MV_REAL(sigaction)
    (number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART}, old);
}

static void prepare_relay(void) {
    if (!outside.has_relay)
        catch_on_own_stack(RELAY, on_relay, NULL);
    outside.has_relay = true;
}

/* From a handler. The relay comes as that returns, which also unblocks it. */
static void relay(void) {
    sigset_t set = mv_sigset_of(MV_SIGNAL_BIT(RELAY));
    prepare_relay();
    MV_REAL(pthread_sigmask)(SIG_BLOCK, &set, NULL);
    MV_REAL(raise)(RELAY);
}

void mv_signals_at_tick(void) {
    if (!may_break_in())
        return;
    if (mv_timers_note_computing(MV_NANOSECONDS_BETWEEN_LOOKS) || mv_running->signals->arrivals_seen != outside.arrived)
        relay();
    else
        outside.tries = 0;
}

bool mv_signals_have_timer(void) {
    return outside.has_timer;
}

void mv_signals_limit_blocking(int64_t nanoseconds) {
    int64_t limit = nanoseconds == MV_FOR_EVER ? 0 : nanoseconds;
    if (limit == 0 && outside.limit == 0)
        return;
    prepare_relay();
    if (!outside.has_timer &&
        MV_REAL(timer_create)(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = RELAY},
                              &outside.timer) != 0)
        mv_die("cannot create a timer; raise `ulimit -i`");
    outside.has_timer = true;
    outside.limit = limit;
    outside.is_stale = false;
    MV_REAL(timer_settime)(outside.timer, 0, &(struct itimerspec){.it_value = mv_timespec_of(limit)}, NULL);
}

/* Setting the timer takes far longer than a switch. One that is stale is set anew when it expires. */
void mv_signals_at_resume(void) {
    int64_t patience = mv_timers_patience();
    outside.is_stale = true;
    if (patience < (outside.limit ? outside.limit / 2 : MV_FOR_EVER))
        mv_signals_limit_blocking(patience);
}

static void note_arrival(const siginfo_t *info, int copy) {
    outside.arrivals[__atomic_fetch_add(&outside.arrived, 1, __ATOMIC_RELAXED) % MOST_ARRIVALS] =
        (arrival){*info, copy};
}

/* A child's signal is for its parent. Anyone else's is for all, as if mpiexec had passed it on. */
static void on_arrival(int number, siginfo_t *info, void *context) {
    int kept_errno = errno, copy = mv_process_with_child(info->si_pid);
    if (copy < 0 && number == SIGCHLD) /* of system or popen */
        copy = mv_running ? mv_running->id : NO_COPY;
    note_arrival(info, copy);
    break_in(context, false);
    errno = kept_errno;
}

void mv_signals_catch(mv_signal_set set) {
    mv_signal_set fresh = set & ~outside.caught & ~ENDINGS;
    outside.caught |= fresh;
    for (int number = 1; fresh && number < NSIG; number++) {
        struct sigaction old = {0};
        if (fresh & MV_SIGNAL_BIT(number) && !mv_is_host_signal(number) && number != RELAY)
            catch_on_own_stack(number, on_arrival, &old);
        outside.ignored |= old.sa_handler == SIG_IGN ? MV_SIGNAL_BIT(number) : 0;
    }
}

unsigned mv_signals_arrived(void) {
    return outside.arrived;
}

void mv_signals_take_arrivals(void) {
    mv_signals *own = mv_running->signals;
    if (outside.arrived - own->arrivals_seen > MOST_ARRIVALS)
        own->arrivals_seen = outside.arrived - MOST_ARRIVALS;
    while (own->arrivals_seen != outside.arrived) {
        const arrival *next = &outside.arrivals[own->arrivals_seen++ % MOST_ARRIVALS];
        if (next->copy == EVERY_COPY || next->copy == mv_running->id)
            mv_signal_send(&next->info);
    }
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

static void on_failed_write(const siginfo_t *info, void *context) {
    bool is_expected = mv_running && mv_signal_effect(info->si_signo) != MV_IS_FATAL;
    if (mv_is_switching || (info->si_signo == SIGPIPE && is_stream_without_reader()))
        return;
    if (is_expected) {
        note_arrival(info, mv_running->id);
        relay();
    } else if (info->si_signo == SIGXFSZ) {
        mv_watch_lost_output("output", EFBIG);
    } else if (mv_running) {
        mv_stepper_leave(context);
        mv_signal_end_by(SIGPIPE);
    }
}

static void on_ending(int number, siginfo_t *info, void *context) {
    int kept_errno = errno, parent = mv_process_with_child(info->si_pid);
    if (number == SIGXFSZ || number == SIGPIPE) {
        on_failed_write(info, context);
    } else if (parent >= 0 && mv_process_at(parent)->signals) {
        note_arrival(info, parent);
        relay();
    } else if (!mv_watch_interrupt(context) && number != SIGINT) {
        MV_REAL(signal)(number, SIG_DFL);
        MV_REAL(raise)(number);
    }
    errno = kept_errno;
}

void mv_signals_prepare(void) {
    struct sigaction old,
        catching = {.sa_sigaction = on_ending, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART};
    for (int number = 1; number < NSIG; number++)
        if (ENDINGS & MV_SIGNAL_BIT(number) && MV_REAL(sigaction)(number, NULL, &old) == 0 &&
            (old.sa_handler != SIG_IGN || number != SIGHUP)) /* as it is under nohup */
            MV_REAL(sigaction)(number, &catching, NULL);
}

static bool is_ours(int number) {
    struct sigaction now;
    return MV_REAL(sigaction)(number, NULL, &now) == 0 &&
           (now.sa_sigaction == on_ending || now.sa_sigaction == on_arrival || now.sa_sigaction == on_relay ||
            mv_is_host_signal(number));
}

void mv_signals_restore(void) {
    const mv_signals *parent = mv_globals_owner()->signals;
    for (int number = 1; number < NSIG; number++) {
        mv_disposition own = parent ? parent->of[number] : (mv_disposition){0};
        struct sigaction action = {
            .sa_handler = own.handler, .sa_mask = mv_sigset_of(own.mask), .sa_flags = (int)own.flags};
        if (own.handler != SIG_DFL)
            MV_REAL(sigaction)(number, &action, NULL);
        else if (is_ours(number))
            MV_REAL(signal)(number, outside.ignored & MV_SIGNAL_BIT(number) ? SIG_IGN : SIG_DFL);
    }
    sigset_t blocked = mv_sigset_of(parent ? parent->blocked : 0);
    MV_REAL(pthread_sigmask)(SIG_BLOCK, &blocked, NULL);
}
