/* Committing, freeing and measuring datatypes, and the arithmetic of addresses. */
#include "api/api.h"
#include "mpi_model/attributes.h"

int mv_api_type_commit(mv_call *call, MPI_Datatype *datatype) {
    mv_datatype *type;
    if (!mv_check_pointer(call, "datatype", datatype) || !mv_check_type(call, "datatype", *datatype, &type))
        return call->error;
    type->committed = true;
    return MPI_SUCCESS;
}

int mv_api_type_free(mv_call *call, MPI_Datatype *datatype) {
    mv_datatype *type;
    if (!mv_check_pointer(call, "datatype", datatype) || !mv_check_type(call, "datatype", *datatype, &type))
        return call->error;
    if (type->object.references == 0)
        return mv_fail(call, MPI_ERR_TYPE, "datatype is %s, and a predefined type cannot be freed",
                       type->name ? type->name : "a Fortran kind");
    if (mv_attributes_clear(call, *datatype) != MPI_SUCCESS)
        return call->error;
    mv_handles_remove(&call->rank->handles, &type->object);
    mv_datatype_release(type);
    *datatype = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

typedef enum measure { SIZE, LB, UB, EXTENT, TRUE_LB, TRUE_EXTENT } measure;

static int tell(mv_call *call, MPI_Datatype datatype, measure wanted, const char *name, mv_count_out out) {
    mv_datatype *type;
    if (!mv_check_type(call, "datatype", datatype, &type) ||
        !mv_check_output(call, name, out.target, out.wide ? sizeof(MPI_Count) : sizeof(int)))
        return call->error;
    MPI_Count measures[] = {type->size,      type->lb,      type->ub,
                            mv_extent(type), type->true_lb, type->true_ub - type->true_lb};
    mv_count_store(out, measures[wanted]);
    return MPI_SUCCESS;
}

static mv_count_out wide(MPI_Count *target) {
    return (mv_count_out){target, true};
}

int mv_api_type_size(mv_call *call, MPI_Datatype datatype, mv_count_out size) {
    return tell(call, datatype, SIZE, "size", size);
}

int mv_api_type_size_x(mv_call *call, MPI_Datatype datatype, MPI_Count *size) {
    return tell(call, datatype, SIZE, "size", wide(size));
}

int mv_api_type_get_extent(mv_call *call, MPI_Datatype datatype, mv_count_out lb, mv_count_out extent) {
    return tell(call, datatype, LB, "lb", lb) ? call->error : tell(call, datatype, EXTENT, "extent", extent);
}

int mv_api_type_get_extent_x(mv_call *call, MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent) {
    return mv_api_type_get_extent(call, datatype, wide(lb), wide(extent));
}

int mv_api_type_get_true_extent(mv_call *call, MPI_Datatype datatype, mv_count_out true_lb, mv_count_out true_extent) {
    return tell(call, datatype, TRUE_LB, "true_lb", true_lb)
               ? call->error
               : tell(call, datatype, TRUE_EXTENT, "true_extent", true_extent);
}

int mv_api_type_get_true_extent_x(mv_call *call, MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent) {
    return mv_api_type_get_true_extent(call, datatype, wide(true_lb), wide(true_extent));
}

int mv_api_type_extent(mv_call *call, MPI_Datatype datatype, MPI_Aint *extent) {
    return tell(call, datatype, EXTENT, "extent", wide(extent));
}

int mv_api_type_lb(mv_call *call, MPI_Datatype datatype, MPI_Aint *displacement) {
    return tell(call, datatype, LB, "displacement", wide(displacement));
}

int mv_api_type_ub(mv_call *call, MPI_Datatype datatype, MPI_Aint *displacement) {
    return tell(call, datatype, UB, "displacement", wide(displacement));
}

int mv_api_get_address(mv_call *call, const void *location, MPI_Aint *address) {
    if (!mv_check_output(call, "address", address, sizeof *address))
        return call->error;
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

int mv_api_address(mv_call *call, void *location, MPI_Aint *address) {
    return mv_api_get_address(call, location, address);
}

MPI_Aint mv_api_aint_add(mv_call *call, MPI_Aint base, MPI_Aint disp) {
    (void)call;
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp);
}

MPI_Aint mv_api_aint_diff(mv_call *call, MPI_Aint addr1, MPI_Aint addr2) {
    (void)call;
    return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2);
}
