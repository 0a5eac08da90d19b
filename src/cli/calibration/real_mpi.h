/* Builds and runs the calibration benchmark with the user's own MPI. */
#ifndef MV_REAL_MPI_H
#define MV_REAL_MPI_H

#include "cli/base/options.h"

void mv_write_benchmark(const char *path);
/* All that the launcher has printed on stdout, in which the measurements are whole. */
GString *mv_run_benchmark(const mv_options *options);

#endif
