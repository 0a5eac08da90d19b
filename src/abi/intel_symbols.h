/* Intel MPI's Fortran library leaves to the C library what MPICH's does itself. */
#ifndef MV_INTEL_SYMBOLS_H
#define MV_INTEL_SYMBOLS_H

/* In a job of several executables: each has its own addresses for Fortran's MPI_IN_PLACE and the like. */
void mv_keep_fortran_marks_apart(void);

#endif
