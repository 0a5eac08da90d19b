/* Why a Python script ends. The interpreter forgets that before it exits, and mpi4py calls MPI_Finalize in between. */
#ifndef MV_PYTHON_EXITS_H
#define MV_PYTHON_EXITS_H

#include "host/images.h"

/* Whether a copy ends when one of its threads does not catch an exception. A real interpreter goes on. */
extern bool mv_python_heeds_threads;

/* The running copy has constructed the image. If that is CPython, an uncaught exception and a SystemExit will
 * leave their ending in the copy's `foreseen`. */
void mv_python_watch(const mv_image *image);

#endif
