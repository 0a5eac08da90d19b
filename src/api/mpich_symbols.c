/* What MPICH exports besides the calls: its variables, MPI_DUP_FN, and functions of its own that are unsupported. */
#include "api/api.h"
#include "host/bindings.h"
#include "mpi_model/finding.h"

#pragma GCC visibility push(default)

static int unweighted, weights_empty;
int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;
struct MPIR_T_pvar_handle_s *const MPI_T_PVAR_ALL_HANDLES = (struct MPIR_T_pvar_handle_s *)&unweighted;
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ[1];
MPI_F08_status *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
int MPIR_F08_MPI_IN_PLACE, MPIR_F08_MPI_BOTTOM;
int *MPIR_C_MPI_UNWEIGHTED = &unweighted, *MPIR_C_MPI_WEIGHTS_EMPTY = &weights_empty;

int MPIR_Dup_fn(MPI_Comm handle, int key, void *state, void *in, void *out, int *flag) {
    (void)handle, (void)key, (void)state;
    *(void **)out = in;
    *flag = true;
    return MPI_SUCCESS;
}

_Noreturn static void refuse(const char *name, const void *site) {
    if (!mv_self)
        mv_die("%s was called outside the ranks", name);
    mv_finding *finding = mv_finding_new(MV_UNSUPPORTED, "mpiverse does not model %s, a function of MPICH's own", name);
    mv_finding_at(finding, mv_self->id, "calls it", &(mv_origin){.site = site});
    mv_finding_halt(finding);
}

#define UNSUPPORTED(name)                    \
    void name(void);                         \
    void name(void) {                        \
        refuse(#name, MV_SITE_IN_PROGRAM()); \
    }

UNSUPPORTED(MPII_Errhandler_set_cxx)
UNSUPPORTED(MPII_Op_set_cxx)
UNSUPPORTED(MPIR_Err_create_code)
UNSUPPORTED(MPIR_Err_return_comm)
UNSUPPORTED(MPIR_Err_return_win)
UNSUPPORTED(QMPI_Get_calling_address)
UNSUPPORTED(QMPI_Get_function)
UNSUPPORTED(QMPI_Get_tool_storage)
UNSUPPORTED(QMPI_Register_function)
UNSUPPORTED(QMPI_Register_tool_name)
UNSUPPORTED(QMPI_Register_tool_storage)

#pragma GCC visibility pop
