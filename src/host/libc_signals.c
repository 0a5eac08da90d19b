/* The calls with which a copy handles, blocks, awaits and sends signals. */
#include "host/signal_points.h"
#include "host/signals.h"
#include "host/threads/threads.h"
#include "host/timers.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The mask of a sigjmp_buf has room for 1,024 signals, and the C library uses only its first words. */
enum { WORD_FOR_MASK = 8 };

static int fail_with(int error) {
    if (error)
        errno = error;
    return error ? -1 : 0;
}

/* The C library keeps the first real-time signals for itself. */
static bool is_signal(int number) {
    return number > 0 && number < NSIG && (number <= SIGSYS || number >= SIGRTMIN);
}

/* Runtimes install handlers for faults, to print a trace and die. Ours stay, and report more. */
MV_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!mv_running)
        return MV_REAL(sigaction)(number, action, old);
    if (!is_signal(number) || (action && (number == SIGKILL || number == SIGSTOP)))
        return fail_with(EINVAL);
    mv_disposition was = mv_running->signals ? mv_running->signals->of[number] : (mv_disposition){0};
    if (action && !mv_is_fault_signal(number))
        mv_signal_dispose(number,
                          (mv_disposition){{action->sa_handler}, mv_signals_in(&action->sa_mask), action->sa_flags});
    if (old)
        *old = (struct sigaction){
            .sa_handler = was.handler, .sa_mask = mv_sigset_of(was.mask), .sa_flags = (int)was.flags};
    return 0;
}

static sighandler_t install(int number, sighandler_t handler, int flags) {
    struct sigaction old;
    return sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, &old) == 0 ? old.sa_handler
                                                                                                       : SIG_ERR;
}

/* gfortran's handler, which only prints a trace, is also for SIGQUIT and others. */
MV_EXPORT sighandler_t signal(int number, sighandler_t handler) {
    if (mv_running && mv_is_in_fortran_runtime((const void *)(uintptr_t)handler))
        return SIG_DFL;
    return install(number, handler, SA_RESTART);
}

MV_EXPORT sighandler_t bsd_signal(int number, sighandler_t handler);

sighandler_t bsd_signal(int number, sighandler_t handler) {
    return signal(number, handler);
}

/* What `signal` stands for in a strictly conforming program. */
MV_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) {
    return install(number, handler, (int)SA_RESETHAND | SA_NODEFER);
}

MV_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler) {
    return __sysv_signal(number, handler);
}

MV_EXPORT int sigignore(int number) {
    return install(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

MV_EXPORT int siginterrupt(int number, int interrupts) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0)
        return -1;
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return sigaction(number, &action, NULL);
}

/* The process has one stack for handlers, and the watch runs on it all the time. A copy's handlers run on its usual
 * stack. */
MV_EXPORT int sigaltstack(const stack_t *stack, stack_t *old) {
    return (int)syscall(SYS_sigaltstack, mv_running ? NULL : stack, old);
}

MV_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
    if (!mv_running)
        return MV_REAL(pthread_sigmask)(how, set, old);
    mv_signal_set was = mv_running->signals ? mv_running->signals->blocked : 0, given = set ? mv_signals_in(set) : 0;
    if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return EINVAL;
    if (old)
        *old = mv_sigset_of(was);
    if (set)
        mv_signals_block(how == SIG_BLOCK ? was | given : how == SIG_UNBLOCK ? was & ~given : given);
    return 0;
}

MV_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
    return fail_with(pthread_sigmask(how, set, old));
}

static int mask_one(int how, int number, sigset_t *old) {
    sigset_t set = mv_sigset_of(0);
    return sigaddset(&set, number) == 0 ? sigprocmask(how, &set, old) : -1;
}

MV_EXPORT int sighold(int number) {
    return mask_one(SIG_BLOCK, number, NULL);
}

MV_EXPORT int sigrelse(int number) {
    return mask_one(SIG_UNBLOCK, number, NULL);
}

MV_EXPORT sighandler_t sigset(int number, sighandler_t handler) {
    struct sigaction old;
    sigset_t blocked;
    if (sigaction(number, handler == SIG_HOLD ? NULL : &(struct sigaction){.sa_handler = handler}, &old) != 0 ||
        mask_one(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, number, &blocked) != 0)
        return SIG_ERR;
    return sigismember(&blocked, number) ? SIG_HOLD : old.sa_handler;
}

/* Returns the function that is to do the rest, in its caller's frame. */
__attribute__((used)) static __typeof__(__sigsetjmp) *note_mask(sigjmp_buf place, int saves_mask) {
    if (mv_running && saves_mask)
        place->__saved_mask.__val[WORD_FOR_MASK] = mv_running->signals ? mv_running->signals->blocked : 0;
    return MV_REAL(__sigsetjmp);
}

__asm__(".pushsection .text\n.globl __sigsetjmp\n.type __sigsetjmp, @function\n__sigsetjmp:\n"
        "    .cfi_startproc\n"
        "    push %rdi; push %rsi; push %rax\n"
        "    .cfi_adjust_cfa_offset 24\n"
        "    call note_mask\n"
        "    pop %rsi; pop %rsi; pop %rdi\n"
        "    .cfi_adjust_cfa_offset -24\n"
        "    jmp *%rax\n"
        "    .cfi_endproc\n"
        ".size __sigsetjmp, . - __sigsetjmp\n.popsection\n");

static void restore_mask(const sigjmp_buf place) {
    if (mv_running && mv_running->signals && place->__mask_was_saved)
        mv_signals_block(place->__saved_mask.__val[WORD_FOR_MASK]);
}

MV_EXPORT _Noreturn void __longjmp_chk(sigjmp_buf place, int result);

#define JUMPING(name)                                   \
    MV_EXPORT void name(sigjmp_buf place, int result) { \
        restore_mask(place);                            \
        MV_REAL(name)(place, result);                   \
        __builtin_unreachable();                        \
    }

JUMPING(siglongjmp)
JUMPING(longjmp)
JUMPING(__longjmp_chk)

MV_EXPORT int sigpending(sigset_t *set) {
    if (!mv_running)
        return MV_REAL(sigpending)(set);
    mv_timers_catch_up();
    *set = mv_sigset_of(mv_signals_pending());
    return 0;
}

MV_EXPORT int pause(void) {
    if (!mv_running)
        return MV_REAL(pause)();
    mv_timers_await(MV_FOR_EVER, 0);
    return fail_with(EINTR);
}

MV_EXPORT int sigsuspend(const sigset_t *set) {
    if (!mv_running)
        return MV_REAL(sigsuspend)(set);
    mv_timers_await_with(MV_FOR_EVER, set);
    return fail_with(EINTR);
}

MV_EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *time) {
    if (!mv_running)
        return MV_REAL(sigtimedwait)(set, info, time);
    if (time && !mv_is_valid_time(time))
        return fail_with(EINVAL);
    siginfo_t taken;
    mv_signal_set blocked = mv_own_signals()->blocked;
    mv_signals_block(blocked | mv_signals_in(set));
    int64_t length = time ? mv_nanoseconds_in(*time) : MV_FOR_EVER;
    if (length == 0)
        mv_timers_catch_up();
    int64_t left = length ? mv_timers_await(length, mv_signals_in(set)) : 0;
    bool has_come = mv_signal_take(mv_signals_in(set), &taken);
    mv_signals_block(blocked);
    if (has_come && info)
        *info = taken;
    return has_come ? taken.si_signo : fail_with(left > 0 ? EINTR : EAGAIN);
}

MV_EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info) {
    return sigtimedwait(set, info, NULL);
}

MV_EXPORT int sigwait(const sigset_t *set, int *number) {
    do
        *number = sigtimedwait(set, NULL, NULL);
    while (*number < 0 && errno == EINTR);
    return *number < 0 ? errno : 0;
}

MV_EXPORT int signalfd(int descriptor, const sigset_t *set, int flags) {
    if (mv_running)
        mv_process_refuse("signalfd; use a handler or sigtimedwait");
    return MV_REAL(signalfd)(descriptor, set, flags);
}

static int send_to_self(int number, int code, union sigval value) {
    if (!is_signal(number))
        return fail_with(number ? EINVAL : 0);
    if (mv_is_fault_signal(number)) /* a debugger is to see it */
        return MV_REAL(raise)(number);
    siginfo_t info = {.si_signo = number, .si_code = code};
    info.si_pid = getpid();
    info.si_uid = getuid();
    info.si_value = value;
    mv_signal_send(&info);
    mv_signals_deliver(NULL);
    return 0;
}

MV_EXPORT int raise(int number) {
    return mv_running ? send_to_self(number, SI_TKILL, (union sigval){0}) : MV_REAL(raise)(number);
}

MV_EXPORT int pthread_kill(pthread_t thread, int number) {
    if (!mv_running || !(pthread_equal(thread, pthread_self()) || mv_thread_find(thread)))
        return MV_REAL(pthread_kill)(thread, number);
    return raise(number) == 0 ? 0 : errno;
}

/* The rank's parent and its process group are mpiverse's, and perhaps the user's. */
static bool is_own_id(pid_t pid, int number) {
    if (!mv_running || pid == getpid())
        return mv_running != NULL;
    if (pid >= MV_FIRST_PID)
        mv_process_refuse("a signal from one rank to another");
    if (number != 0 && (pid == 0 || pid == -1 || pid == -getpgrp() || pid == getppid()))
        mv_process_refuse("a signal from a rank to its parent or its process group");
    return false;
}

MV_EXPORT int kill(pid_t pid, int number) {
    return is_own_id(pid, number) ? send_to_self(number, SI_USER, (union sigval){0}) : MV_REAL(kill)(pid, number);
}

MV_EXPORT int sigqueue(pid_t pid, int number, const union sigval value) {
    return is_own_id(pid, number) ? send_to_self(number, SI_QUEUE, value) : MV_REAL(sigqueue)(pid, number, value);
}

MV_EXPORT int tgkill(pid_t pid, pid_t thread, int number) {
    return is_own_id(pid, number) && thread == pid ? raise(number) : MV_REAL(tgkill)(pid, thread, number);
}

MV_EXPORT int killpg(pid_t group, int number) {
    return group < 0 ? MV_REAL(killpg)(group, number) : kill(-group, number);
}
