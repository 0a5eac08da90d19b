/* What MPICH exports besides functions, and MPI_DUP_FN. mpiverse's library has these, and so has each stand-in for
 * MPICH, for the static linker's sake; at run time the library's come first. */
#include "include/mpi.h"

#pragma GCC visibility push(default)

int mpiverse_marks[2];
int *const MPI_UNWEIGHTED = &mpiverse_marks[0];
int *const MPI_WEIGHTS_EMPTY = &mpiverse_marks[1];
struct MPIR_T_pvar_handle_s *const MPI_T_PVAR_ALL_HANDLES = (struct MPIR_T_pvar_handle_s *)mpiverse_marks;
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ[1];
MPI_F08_status *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
int MPIR_F08_MPI_IN_PLACE, MPIR_F08_MPI_BOTTOM;
int *MPIR_C_MPI_UNWEIGHTED = &mpiverse_marks[0], *MPIR_C_MPI_WEIGHTS_EMPTY = &mpiverse_marks[1];
int MPIR_fortran_false = 0, MPIR_fortran_true = 1;

int MPIR_Dup_fn(MPI_Comm handle, int key, void *state, void *in, void *out, int *flag) {
    (void)handle, (void)key, (void)state;
    *(void **)out = in;
    *flag = 1;
    return MPI_SUCCESS;
}

#pragma GCC visibility pop
