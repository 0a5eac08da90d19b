/* Builds and runs the calibration benchmark with the user's own MPI. */
#ifndef MV_REAL_MPI_H
#define MV_REAL_MPI_H

#include <glib.h>

void mv_write_benchmark(const char *path);
/* All that the launcher has printed on stdout, in which the measurements are whole. NULL and 0 stand for the usual
 * commands and time. */
GString *mv_run_benchmark(const char *mpicc, const char *mpiexec, double timeout);

#endif
