/* How many processors a copy has, by which OpenMP and pools of threads size themselves. */
#include "host/process.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static bool is_asked_by_copy(void) {
    return mv_running && mv_hooks->processors;
}

MV_EXPORT long sysconf(int name) {
    bool counts = name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF;
    return counts && is_asked_by_copy() ? mv_hooks->processors(mv_running->id) : MV_REAL(sysconf)(name);
}

MV_EXPORT long __sysconf(int name) {
    return sysconf(name);
}

MV_EXPORT int get_nprocs(void) {
    return is_asked_by_copy() ? mv_hooks->processors(mv_running->id) : MV_REAL(get_nprocs)();
}

MV_EXPORT int get_nprocs_conf(void) {
    return is_asked_by_copy() ? mv_hooks->processors(mv_running->id) : MV_REAL(get_nprocs_conf)();
}

MV_EXPORT int pthread_getaffinity_np(pthread_t thread, size_t bytes, cpu_set_t *set) {
    if (!is_asked_by_copy())
        return MV_REAL(pthread_getaffinity_np)(thread, bytes, set);
    CPU_ZERO_S(bytes, set);
    for (int i = mv_hooks->processors(mv_running->id) - 1; i >= 0; i--)
        CPU_SET_S((size_t)i, bytes, set);
    return 0;
}

/* It would bind all the copies. */
MV_EXPORT int pthread_setaffinity_np(pthread_t thread, size_t bytes, const cpu_set_t *set) {
    return is_asked_by_copy() ? 0 : MV_REAL(pthread_setaffinity_np)(thread, bytes, set);
}

/* With dynamic teams, OpenMP takes the load off the processors. */
MV_EXPORT int getloadavg(double *loads, int count) {
    if (!is_asked_by_copy())
        return MV_REAL(getloadavg)(loads, count);
    for (int i = 0; i < MV_MIN(count, 3); i++)
        loads[i] = 0;
    return MV_MIN(count, 3);
}
