/* A copy's limits on resources. They never reach the process, whose limits are for all copies and for mpiverse; only
 * the stack's has an effect here, and a child gets them all. */
#include "host/globals.h"
#include "host/process.h"
#include "host/stacks.h"

#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

static struct rlimit first_limits[RLIM_NLIMITS];

static void apply_in_child(void) {
    static bool is_applied; /* a child's children keep what it has */
    const mv_process *parent = is_applied ? NULL : mv_globals_owner();
    is_applied |= parent != NULL;
    for (int resource = 0; parent && parent->limits && resource < RLIM_NLIMITS; resource++)
        if (resource != RLIMIT_NOFILE)
            MV_REAL(prlimit)(0, resource, &parent->limits[resource], NULL);
}

void mv_rlimits_prepare(void) {
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        MV_REAL(prlimit)(0, resource, NULL, &first_limits[resource]);
    pthread_atfork(NULL, NULL, apply_in_child);
}

static int error_in(const struct rlimit *limit, const struct rlimit *old) {
    return limit->rlim_cur > limit->rlim_max ? EINVAL : limit->rlim_max > old->rlim_max && geteuid() != 0 ? EPERM : 0;
}

MV_EXPORT int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit, struct rlimit *old) {
    if (!mv_running || (pid != 0 && pid != getpid()) || (unsigned)resource >= RLIM_NLIMITS)
        return MV_REAL(prlimit)(mv_running && pid == getpid() ? 0 : pid, resource, limit, old);
    struct rlimit was = (mv_running->limits ? mv_running->limits : first_limits)[resource];
    if (limit && error_in(limit, &was)) {
        errno = error_in(limit, &was);
        return -1;
    }
    if (limit && !mv_running->limits)
        mv_running->limits = mv_copy(first_limits, sizeof first_limits);
    if (limit)
        mv_running->limits[resource] = *limit;
    if (limit && resource == RLIMIT_STACK)
        mv_stack_grow(mv_running->id, limit->rlim_cur);
    if (old)
        *old = was;
    return 0;
}

MV_EXPORT int getrlimit(__rlimit_resource_t resource, struct rlimit *limit) {
    return prlimit(0, resource, NULL, limit);
}

MV_EXPORT int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit) {
    return prlimit(0, resource, limit, NULL);
}

/* The two structures are the same. */

MV_EXPORT int prlimit64(pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit,
                        struct rlimit64 *old) {
    return prlimit(pid, resource, (const struct rlimit *)limit, (struct rlimit *)old);
}

MV_EXPORT int getrlimit64(__rlimit_resource_t resource, struct rlimit64 *limit) {
    return prlimit64(0, resource, NULL, limit);
}

MV_EXPORT int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit) {
    return prlimit64(0, resource, limit, NULL);
}
