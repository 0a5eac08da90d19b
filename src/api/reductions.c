/* The collectives that reduce. One body serves the blocking, the nonblocking and the persistent form of each. */
#include "api/operands.h"
#include "mpi_model/profile.h"

typedef struct reduction {
    mv_function family;
    const void *sendbuf;
    void *recvbuf;
    MPI_Count count; /* of the operand */
    MPI_Datatype datatype;
    MPI_Op op;
    /* What this rank does. */
    bool gives, gets, may_work_in_place;
    MPI_Count result_first, result_count;
} reduction;

/* A plan that has its buffers, and no steps yet. */
typedef struct prepared {
    mv_plan *plan;
    mv_span data;
    mv_traits traits;
} prepared;

/* As the ranks of Allreduce take part. */
static reduction reduction_of(mv_function family, const void *sendbuf, void *recvbuf, MPI_Count count,
                              MPI_Datatype datatype, MPI_Op op) {
    return (reduction){family, sendbuf, recvbuf, count, datatype, op, true, true, true, 0, count};
}

static bool prepare(mv_call *call, const reduction *asked, mv_comm *comm, mv_launch launch, prepared *ready) {
    static const mv_data_names in_names = {"sendbuf", "count", "datatype"},
                               out_names = {"recvbuf", "count", "datatype"};
    bool in_place = asked->gives && asked->may_work_in_place && asked->sendbuf == MPI_IN_PLACE;
    bool has_sendbuf = asked->gives && !in_place;
    mv_data in, out;
    mv_op *op;
    if ((asked->gives && !mv_check_in_place(call, comm, asked->sendbuf)) ||
        !mv_check_data(call, has_sendbuf ? &in_names : &out_names, has_sendbuf ? asked->sendbuf : asked->recvbuf,
                       asked->count, asked->datatype, &in) ||
        (asked->gets && !mv_check_data(call, &out_names, asked->recvbuf, asked->result_count, asked->datatype, &out)) ||
        (asked->gets && has_sendbuf && !mv_check_distinct(call, in, out)) ||
        !mv_check_reduction(call, asked->op, in.type, &op))
        return false;
    mv_purpose purpose = asked->op == MPI_MIN || asked->op == MPI_MAX ? MV_FOR_AN_ORDER : MV_FOR_DATA;
    if (asked->gives)
        mv_uses_data(call, has_sendbuf ? "sendbuf" : "recvbuf", &in, purpose);
    if (asked->gets && !in_place)
        mv_uses_data(call, "recvbuf", &out, purpose);
    mv_plan *plan = ready->plan = mv_plan_new(call, comm, asked->family);
    ready->data = asked->gives ? mv_plan_buffer(plan, &in, MV_SENT) : mv_plan_scratch(plan, mv_data_bytes(&in));
    mv_plan_set_reduction(plan, op, in.type);
    if (in_place)
        mv_plan_work_in_place(plan);
    mv_terms_set_amount(mv_plan_terms(plan), MV_RECEIVED, &in);
    if (asked->gets)
        mv_plan_output(plan, &out, mv_subspan(ready->data, asked->result_first * in.type->size, mv_data_bytes(&out)),
                       false);
    ready->traits = (mv_traits){.nonblocking = launch.form != MV_BLOCKING,
                                .in_place = in_place,
                                .commutes = op->commutes,
                                .predefined = op->name != NULL,
                                .element = in.type->size};
    return true;
}

int mv_api_reduce(mv_call *call, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                  int root, MPI_Comm comm, mv_launch launch) {
    reduction asked = reduction_of(MV_FN_REDUCE, sendbuf, recvbuf, count, datatype, op);
    mv_comm *found;
    mv_role role;
    prepared ready = {0};
    if (!mv_check_collective(call, comm, launch, &found) || !mv_check_root(call, found, root, &role))
        return call->error;
    asked.gives = role.piece;
    asked.gets = asked.may_work_in_place = role.root;
    if (root == MPI_PROC_NULL)
        ready.plan = mv_plan_new(call, found, MV_FN_REDUCE);
    else if (!prepare(call, &asked, found, launch, &ready))
        return call->error;
    mv_terms_set_root(mv_plan_terms(ready.plan), root);
    mv_add_reduce(ready.plan, ready.data, root, ready.traits);
    return mv_plan_launch(call, ready.plan, launch);
}

int mv_api_allreduce(mv_call *call, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                     MPI_Op op, MPI_Comm comm, mv_launch launch) {
    reduction asked = reduction_of(MV_FN_ALLREDUCE, sendbuf, recvbuf, count, datatype, op);
    mv_comm *found;
    prepared ready;
    if (!mv_check_collective(call, comm, launch, &found) || !prepare(call, &asked, found, launch, &ready))
        return call->error;
    mv_add_allreduce(ready.plan, ready.data, ready.traits);
    return mv_plan_launch(call, ready.plan, launch);
}

static int scan(mv_call *call, reduction asked, MPI_Comm comm, mv_launch launch) {
    bool inclusive = asked.family == MV_FN_SCAN;
    mv_comm *found;
    prepared ready;
    if (!mv_check_intracomm(call, "comm", comm, &found) || !mv_check_launch(call, launch))
        return call->error;
    asked.gets = inclusive || found->rank > 0;
    if (asked.sendbuf == asked.recvbuf && mv_world.setup.profile->exscan_needs_two_buffers)
        asked.gets = true; /* which has the call rejected */
    if (!prepare(call, &asked, found, launch, &ready))
        return call->error;
    mv_add_scan(ready.plan, ready.data, inclusive, ready.traits);
    return mv_plan_launch(call, ready.plan, launch);
}

int mv_api_scan(mv_call *call, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                MPI_Comm comm, mv_launch launch) {
    return scan(call, reduction_of(MV_FN_SCAN, sendbuf, recvbuf, count, datatype, op), comm, launch);
}

int mv_api_exscan(mv_call *call, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm, mv_launch launch) {
    return scan(call, reduction_of(MV_FN_EXSCAN, sendbuf, recvbuf, count, datatype, op), comm, launch);
}

int mv_api_reduce_scatter_block(mv_call *call, const void *sendbuf, void *recvbuf, MPI_Count recvcount,
                                MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, mv_launch launch) {
    reduction asked = reduction_of(MV_FN_REDUCE_SCATTER_BLOCK, sendbuf, recvbuf, recvcount, datatype, op);
    mv_comm *found;
    prepared ready;
    if (!mv_check_collective(call, comm, launch, &found) || !mv_check_count(call, "recvcount", recvcount))
        return call->error;
    if (__builtin_mul_overflow(recvcount, mv_comm_group(found)->size, &asked.count))
        return mv_fail(call, MPI_ERR_COUNT, "sendbuf would hold more than 2^63 elements");
    asked.result_first = found->rank * recvcount;
    if (!prepare(call, &asked, found, launch, &ready))
        return call->error;
    mv_add_reduce_scatter(ready.plan, &(mv_pieces){.all = ready.data, .each = recvcount * ready.traits.element},
                          ready.traits);
    return mv_plan_launch(call, ready.plan, launch);
}

int mv_api_reduce_scatter(mv_call *call, const void *sendbuf, void *recvbuf, mv_counts recvcounts,
                          MPI_Datatype datatype, MPI_Op op, MPI_Comm comm, mv_launch launch) {
    reduction asked = reduction_of(MV_FN_REDUCE_SCATTER, sendbuf, recvbuf, 0, datatype, op);
    mv_comm *found;
    prepared ready;
    if (!mv_check_collective(call, comm, launch, &found) ||
        !mv_check_counts(call, "recvcounts", recvcounts, mv_comm_group(found)->size))
        return call->error;
    int size = mv_comm_group(found)->size;
    asked.result_count = mv_count_at(recvcounts, found->rank);
    for (int rank = 0; rank < size; rank++) {
        if (rank == found->rank)
            asked.result_first = asked.count;
        if (__builtin_add_overflow(asked.count, mv_count_at(recvcounts, rank), &asked.count))
            return mv_fail(call, MPI_ERR_COUNT, "sendbuf would hold more than 2^63 elements");
    }
    if (!prepare(call, &asked, found, launch, &ready))
        return call->error;
    MPI_Count *offsets = mv_plan_offsets(ready.plan, size);
    for (int rank = 0; rank < size; rank++)
        offsets[rank + 1] = offsets[rank] + mv_count_at(recvcounts, rank) * ready.traits.element;
    mv_plan_borrow(ready.plan, "counts", recvcounts.items, mv_counts_bytes(recvcounts, size));
    mv_terms_require_array(mv_plan_terms(ready.plan), "recvcounts", recvcounts, size);
    mv_add_reduce_scatter(ready.plan, &(mv_pieces){.all = ready.data, .offsets = offsets}, ready.traits);
    return mv_plan_launch(call, ready.plan, launch);
}
