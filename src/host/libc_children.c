/* The processes that a copy starts. A child is an ordinary process: it does not go on with the other copies. */
#include "host/children.h"
#include "host/files/files.h"
#include "host/process.h"
#include "host/signals.h"

#include <errno.h>
#include <pthread.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

typedef struct refusal {
    volatile bool is_there;
    int parent;
    mv_ending ending;
} refusal;

bool mv_is_child;

static refusal *shared; /* with the children */
static int parent;
static void (*tell_child)(void);

typedef struct mv_fork_handlers {
    void (*before)(void), (*in_parent)(void), (*in_child)(void);
    const void *owner;
} fork_handlers;

MV_EXPORT int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void), void *image);

/* What pthread_atfork calls. */
int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void), void *image) {
    if (!mv_running)
        return MV_REAL(__register_atfork)(before, in_parent, in_child, image);
    MV_PUSH(mv_running->fork_handlers, (fork_handlers){before, in_parent, in_child, image});
    return 0;
}

void mv_forget_fork_handlers_of(const mv_image *image) {
    for (int i = 0; i < mv_running->fork_handlers.count; i++)
        if (mv_image_at(mv_running->fork_handlers.items[i].owner) == image)
            mv_running->fork_handlers.items[i] = (fork_handlers){0};
}

static void run_handlers_after_fork(const mv_process *copy) {
    for (int i = 0; copy && i < copy->fork_handlers.count; i++) {
        const fork_handlers *each = &copy->fork_handlers.items[i];
        void (*handler)(void) = mv_is_child ? each->in_child : each->in_parent;
        if (handler)
            handler();
    }
}

static void in_parent(void) {
    run_handlers_after_fork(mv_running);
}

/* The flush keeps the child from writing the buffered text a second time. */
static void before_fork(void) {
    for (int i = mv_running ? mv_running->fork_handlers.count : 0; i-- > 0;)
        if (mv_running->fork_handlers.items[i].before)
            mv_running->fork_handlers.items[i].before();
    mv_spoil_reset();
    fflush(NULL);
    mv_files_before_child();
    if (mv_running && !shared) {
        void *page = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        shared = page == MAP_FAILED ? NULL : page;
    }
}

static void in_child(void) {
    if (!mv_running)
        return;
    parent = mv_running->id;
    mv_running = NULL;
    mv_is_child = true;
    mv_signals_restore();
    if (tell_child)
        tell_child();
    run_handlers_after_fork(mv_process_at(parent));
}

void mv_children_prepare(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}

void mv_host_tell_children(void (*task)(void)) {
    tell_child = task;
}

void mv_child_refuse(void) {
    mv_ending ending = {.fate = MV_REFUSED, .text = "an MPI call in a process that a rank has forked"};
    mv_ending_trace(&ending);
    if (shared && !shared->is_there) {
        *shared = (refusal){.parent = parent, .ending = ending};
        __atomic_store_n(&shared->is_there, true, __ATOMIC_RELEASE);
    }
    mv_host_quit(1);
}

const mv_ending *mv_child_refusal(void) {
    return shared && shared->is_there && shared->parent == mv_running->id ? &shared->ending : NULL;
}

static pid_t adopt(pid_t child) {
    if (child > 0 && mv_running)
        MV_PUSH(mv_running->children, child);
    return child;
}

MV_EXPORT pid_t fork(void) {
    return adopt(MV_REAL(fork)());
}

/* A child in the same memory would pass for the copy. */
MV_EXPORT pid_t vfork(void) {
    return fork();
}

#define SPAWNING(name)                                                                                       \
    MV_EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,              \
                       const posix_spawnattr_t *attributes, char *const argv[], char *const environment[]) { \
        mv_files_before_child();                                                                             \
        pid_t child = 0;                                                                                     \
        int error = MV_REAL(name)(&child, path, actions, attributes, argv, environment);                     \
        if (!error && adopt(child) && pid)                                                                   \
            *pid = child;                                                                                    \
        return error;                                                                                        \
    }

SPAWNING(posix_spawn)
SPAWNING(posix_spawnp)

MV_EXPORT int system(const char *command) {
    mv_files_before_child();
    return MV_REAL(system)(command);
}

MV_EXPORT FILE *popen(const char *command, const char *mode) {
    mv_files_before_child();
    return MV_REAL(popen)(command, mode);
}

/* The children of the other copies, and orphans, are none of this one's. Ids that are gone are dropped. */
static pid_t wait_for_own(int *status, int options, struct rusage *usage) {
    for (;; MV_REAL(nanosleep)(&(struct timespec){0, 200000}, NULL)) {
        for (int i = mv_running->children.count - 1; i >= 0; i--) {
            pid_t found = MV_REAL(wait4)(mv_running->children.items[i], status, options | WNOHANG, usage);
            if (found > 0 || (found < 0 && errno != ECHILD))
                return found;
            if (found < 0)
                mv_running->children.items[i] = mv_running->children.items[--mv_running->children.count];
        }
        if (mv_running->children.count == 0) {
            errno = ECHILD;
            return -1;
        }
        if (options & WNOHANG)
            return 0;
    }
}

MV_EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage) {
    if (!mv_running)
        return MV_REAL(wait4)(pid, status, options, usage);
    if (mv_before_file_call)
        mv_before_file_call();
    mv_running->file_calls++;
    pid_t found =
        pid == -1 || pid == 0 ? wait_for_own(status, options, usage) : MV_REAL(wait4)(pid, status, options, usage);
    if (mv_child_refusal())
        mv_process_end(mv_child_refusal());
    return found;
}

MV_EXPORT pid_t wait3(int *status, int options, struct rusage *usage) {
    return wait4(-1, status, options, usage);
}

MV_EXPORT pid_t waitpid(pid_t pid, int *status, int options) {
    return wait4(pid, status, options, NULL);
}

MV_EXPORT pid_t wait(int *status) {
    return wait4(-1, status, 0, NULL);
}

static void refuse_in_copy(void) {
    if (mv_running && mv_is_host_process())
        mv_process_refuse(
            "a rank that replaces itself with exec; if it only starts the MPI program, give that instead");
}

#define REPLACING(name, parameters, ...)   \
    MV_EXPORT int name parameters {        \
        refuse_in_copy();                  \
        return MV_REAL(name)(__VA_ARGS__); \
    }

REPLACING(execv, (const char *path, char *const argv[]), path, argv)
REPLACING(execvp, (const char *path, char *const argv[]), path, argv)
REPLACING(execve, (const char *path, char *const argv[], char *const environment[]), path, argv, environment)
REPLACING(execvpe, (const char *path, char *const argv[], char *const environment[]), path, argv, environment)
REPLACING(fexecve, (int descriptor, char *const argv[], char *const environment[]), descriptor, argv, environment)

static int exec_list(const char *path, const char *first, va_list rest, bool searches, bool has_environment) {
    va_list counted;
    size_t count = 1;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *argv[count];
    argv[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, char *);
    return (searches ? execvpe : execve)(path, argv, has_environment ? va_arg(rest, char **) : environ);
}

#define LISTING(name, searches, has_environment)                              \
    MV_EXPORT int name(const char *path, const char *first, ...) {            \
        va_list rest;                                                         \
        va_start(rest, first);                                                \
        int result = exec_list(path, first, rest, searches, has_environment); \
        va_end(rest);                                                         \
        return result;                                                        \
    }

LISTING(execl, false, false)
LISTING(execlp, true, false)
LISTING(execle, false, true)

MV_EXPORT int daemon(int stays_in_directory, int keeps_streams) {
    if (mv_running)
        mv_process_refuse("a rank that becomes a daemon");
    return MV_REAL(daemon)(stays_in_directory, keeps_streams);
}
