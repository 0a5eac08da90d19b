/* Holds MPI's accesses to files against each other, and against those of the C library. */
#ifndef MV_MPI_USES_H
#define MV_MPI_USES_H

#include "mpi_model/observer.h"

extern const mv_observer mv_file_use_observer;

#endif
