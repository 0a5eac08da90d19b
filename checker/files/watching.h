/* To record where ranks use files takes time, and shows nothing while no file changes. So once a worker has seen a
 * whole execution without a change it stops watching; and if a change comes after all, that execution is run again. */
#ifndef MV_FILES_WATCHING_H
#define MV_FILES_WATCHING_H

#include <stdbool.h>

/* Before an execution. Whether to watch it. */
bool mv_watching_begin(void);
/* From the running rank. It does not return if the execution must be run again. */
void mv_require_watching(void);
/* The counters of gcov and of Clang's profiler, which every rank adds to as it ends, in whatever order. */
bool mv_is_coverage_data(const char *path);

#endif
