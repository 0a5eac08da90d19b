/* The system calls that programs make by number, since the C library has long had no function for them. */
#include "host/process.h"
#include "host/threads/futexes.h"
#include "host/threads/threads.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 6 };

/* A copy's first thread has the id of its process. */
MV_EXPORT pid_t gettid(void) {
    if (mv_has_threads())
        return mv_thread_id(mv_thread_self());
    return mv_running ? getpid() : (pid_t)syscall(SYS_gettid);
}

/* mpiverse's own calls mean the real process. */
MV_EXPORT long syscall(long number, ...) {
    long words[MOST_ARGUMENTS];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        words[i] = va_arg(rest, long);
    va_end(rest);
    if (number == SYS_gettid && mv_has_threads())
        return gettid();
    if (number == SYS_futex && mv_has_threads()) {
        long result = mv_futex(words, __builtin_return_address(0));
        errno = result < 0 ? (int)-result : errno;
        return MV_MAX(result, -1);
    }
    bool asks_for_id = number == SYS_getpid || number == SYS_gettid;
    bool is_private = asks_for_id || number == SYS_getrandom || number == SYS_tgkill ||
                      ((number == SYS_kill || number == SYS_tkill) && (pid_t)words[0] >= MV_FIRST_PID);
    if (!is_private || !mv_running || !mv_is_own_code(__builtin_return_address(0)))
        return MV_REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (number == SYS_getrandom)
        return getrandom((void *)words[0], (size_t)words[1], (unsigned)words[2]);
    if (number == SYS_kill || number == SYS_tkill)
        return kill((pid_t)words[0], (int)words[1]);
    return asks_for_id ? getpid() : tgkill((pid_t)words[0], (pid_t)words[1], (int)words[2]);
}
