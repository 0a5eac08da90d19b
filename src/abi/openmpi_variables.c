/* The common blocks whose addresses are special in Open MPI's Fortran. Each library that uses one also defines it, so
 * those that are loaded late agree only if it is in the scope of all. */
#pragma GCC visibility push(default)

int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
int mpi_fortran_status_ignore_[6], mpi_fortran_statuses_ignore_[6];
int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;

#pragma GCC visibility pop
