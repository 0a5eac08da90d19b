/* Reduction ops. */
#include "api/api.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"

static int create(mv_call *call, mv_op described, MPI_Op *op) {
    if (!described.function && !described.large_function)
        return mv_fail(call, MPI_ERR_ARG, "user_fn is NULL");
    if (!mv_check_pointer(call, "op", op))
        return call->error;
    mv_op *created = mv_copy(&described, sizeof described);
    created->object.references = 1;
    *op = mv_publish(call, MV_KIND_OP, &created->object);
    return MPI_SUCCESS;
}

int mv_api_op_create(mv_call *call, MPI_User_function *user_fn, int commute, MPI_Op *op) {
    return create(call, (mv_op){.commutes = commute, .function = user_fn}, op);
}

int mv_api_op_create_c(mv_call *call, MPI_User_function_c *user_fn, int commute, MPI_Op *op) {
    return create(call, (mv_op){.commutes = commute, .large_function = user_fn}, op);
}

static void call_with_state(const mv_op *op, void *in, void *inout, MPI_Count count, MPI_Datatype type) {
    ((MPIX_User_function_x *)(void (*)(void))op->large_function)(in, inout, count, type, op->proxy.state);
}

int mv_api_op_create_x_x(mv_call *call, MPIX_User_function_x *user_fn, MPIX_Destructor_function *destructor_fn,
                         int commute, void *extra_state, MPI_Op *op) {
    mv_op described = {.commutes = commute,
                       .large_function = (MPI_User_function_c *)(void (*)(void))user_fn,
                       .proxy = {(void (*)(void))call_with_state, call->rank, extra_state},
                       .destroy = destructor_fn};
    return create(call, described, op);
}

int mv_api_op_free(mv_call *call, MPI_Op *op) {
    mv_op *found;
    if (!mv_check_pointer(call, "op", op) || !mv_check_op(call, *op, &found))
        return call->error;
    if (found->name)
        return mv_fail(call, MPI_ERR_OP, "op is %s, and a predefined op cannot be freed", found->name);
    mv_handles_remove(&call->rank->handles, &found->object);
    mv_op_release(found);
    *op = MPI_OP_NULL;
    return MPI_SUCCESS;
}

int mv_api_op_commutative(mv_call *call, MPI_Op op, int *commute) {
    mv_op *found;
    if (!mv_check_op(call, op, &found) || !mv_check_pointer(call, "commute", commute))
        return call->error;
    *commute = found->commutes;
    return MPI_SUCCESS;
}

int mv_api_reduce_local(mv_call *call, const void *inbuf, void *inoutbuf, MPI_Count count, MPI_Datatype datatype,
                        MPI_Op op) {
    mv_data in, inout;
    mv_op *found;
    if (!mv_check_data(call, &(mv_data_names){"inbuf", "count", "datatype"}, inbuf, count, datatype, &in) ||
        !mv_check_data(call, &(mv_data_names){"inoutbuf", "count", "datatype"}, inoutbuf, count, datatype, &inout) ||
        !mv_check_reduction(call, op, in.type, &found))
        return call->error;
    MPI_Count bytes = mv_data_bytes(&in);
    if (inbuf == inoutbuf && bytes > 0)
        return mv_fail(call, MPI_ERR_BUFFER, "inbuf and inoutbuf are the same memory");
    mv_uses_data(call, "inbuf", &in, MV_FOR_DATA);
    mv_uses_data(call, "inoutbuf", &inout, MV_FOR_DATA);
    MV_NOTIFY(copying, call, &in, &inout);
    char *packed_in = mv_alloc((size_t)bytes), *packed_inout = mv_alloc((size_t)bytes);
    mv_pack(&in, packed_in);
    mv_pack(&inout, packed_inout);
    mv_op_apply(found, call->rank, in.type, packed_in, packed_inout, count);
    mv_unpack(&inout, packed_inout, bytes);
    mv_free(packed_in);
    mv_free(packed_inout);
    return MPI_SUCCESS;
}
