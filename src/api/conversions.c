/* Statuses between C and Fortran. */
#include "api/api.h"

#include <string.h>

static bool check_statuses(mv_call *call, const MPI_Status *c_status, const MPI_Fint *f_status) {
    if (!mv_check_pointer(call, "c_status", c_status) || !mv_check_pointer(call, "f_status", f_status))
        return false;
    if (c_status == MPI_STATUS_IGNORE || (const void *)f_status == MPI_STATUS_IGNORE)
        return MV_REJECT(call, MPI_ERR_ARG, "a status is MPI_STATUS_IGNORE");
    return (f_status != MPI_F_STATUS_IGNORE && f_status != MPI_F_STATUSES_IGNORE) ||
           MV_REJECT(call, MPI_ERR_ARG, "f_status is Fortran's MPI_STATUS_IGNORE or MPI_STATUSES_IGNORE");
}

int mv_api_status_c2f(mv_call *call, const MPI_Status *c_status, MPI_Fint *f_status) {
    if (!check_statuses(call, c_status, f_status))
        return call->error;
    memmove(f_status, c_status, sizeof *c_status);
    return MPI_SUCCESS;
}

int mv_api_status_c2f08(mv_call *call, const MPI_Status *c_status, MPI_F08_status *f08_status) {
    return mv_api_status_c2f(call, c_status, (MPI_Fint *)f08_status);
}

int mv_api_status_f082c(mv_call *call, const MPI_F08_status *f08_status, MPI_Status *c_status) {
    return mv_api_status_f2c(call, (const MPI_Fint *)f08_status, c_status);
}

int mv_api_status_f082f(mv_call *call, const MPI_F08_status *f08_status, MPI_Fint *f_status) {
    return mv_api_status_c2f(call, (const MPI_Status *)f08_status, f_status);
}

int mv_api_status_f2f08(mv_call *call, const MPI_Fint *f_status, MPI_F08_status *f08_status) {
    return mv_api_status_f2c(call, f_status, (MPI_Status *)f08_status);
}

int mv_api_status_f2c(mv_call *call, const MPI_Fint *f_status, MPI_Status *c_status) {
    if (!check_statuses(call, c_status, f_status))
        return call->error;
    memmove(c_status, f_status, sizeof *c_status);
    return MPI_SUCCESS;
}
