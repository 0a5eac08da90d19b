/* The real files and the real process, past what a rank has for itself: for telling a test what goes on, and for what
 * outlasts an execution.
 */
#ifndef MV_OUTSIDE_H
#define MV_OUTSIDE_H

#include "src/base/kernel.h"

#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

static inline long real_pid(void) {
    long result = SYS_getpid;
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11");
    return result;
}

static inline int open_outside(const char *path, int flags) {
    return (int)syscall(SYS_open, path, flags | O_CLOEXEC, 0666, 0, 0, MV_PASS);
}

/* False if the mark is there already. */
static inline bool mark_outside(const char *path) {
    return syscall(SYS_mknod, path, 0666, 0, 0, 0, MV_PASS) == 0;
}

static inline bool is_marked_outside(const char *path) {
    return syscall(SYS_access, path, F_OK, 0, 0, 0, MV_PASS) == 0;
}

#endif
