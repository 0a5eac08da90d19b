/* Puts, gets, accumulates and the atomic calls. */
#include "api/api.h"

#include "mpi_model/observer.h"
#include "rma/epochs.h"
#include "rma/operations.h"

/* A buffer as the call has it, before it is checked. */
typedef struct given {
    const void *address;
    MPI_Count count;
    MPI_Datatype type;
} given;

typedef struct asked {
    MPI_Win win;
    int target;
    MPI_Aint displacement;
    MPI_Count count;
    MPI_Datatype type;
    const given *sent, *fetched, *compared; /* NULL if the call has none */
    bool has_op, has_request;
    MPI_Op op;
    MPI_Request *request;
} asked;

/* The one predefined type that it is made of, or NULL. */
static const mv_datatype *unit_of(const mv_datatype *type) {
    const mv_datatype *unit = type->name ? type : NULL, *previous = NULL;
    for (MPI_Count i = 0; !type->name && i < type->block_count; i++) {
        if (type->blocks[i].type == previous)
            continue;
        previous = type->blocks[i].type;
        const mv_datatype *inner = unit_of(previous);
        if (!inner || (unit && inner != unit))
            return NULL;
        unit = inner;
    }
    return unit;
}

static bool check_op(mv_call *call, const asked *args, mv_rma *rma) {
    mv_op *op;
    if (!mv_check_op(call, args->op, &op))
        return false;
    rma->op = op;
    rma->unit = unit_of(rma->remote.type);
    if (!op->name || (args->op == MPI_NO_OP && !args->fetched))
        return MV_REJECT(call, MPI_ERR_OP, "op is %s, which this call does not take",
                         op->name ? op->name : "the program's own");
    if (!rma->unit)
        return rma->remote.type->size == 0 ||
               MV_REJECT(call, MPI_ERR_TYPE, "target_datatype must be made of one predefined type");
    if (args->compared && rma->unit->family & (MV_FAMILY_FLOAT | MV_FAMILY_COMPLEX | MV_FAMILY_PAIR))
        return MV_REJECT(call, MPI_ERR_TYPE, "datatype is %s, and only integers can be compared and swapped",
                         rma->unit->name);
    return !op->families || mv_data_bytes(&rma->remote) == 0 || mv_check_reduction(call, args->op, rma->unit, &op);
}

static bool check_transfer(mv_call *call, const mv_data *from, const mv_data *to) {
    if (!from->type || !to->type)
        return true;
    if (mv_data_bytes(from) > mv_data_bytes(to))
        return MV_REJECT(call, MPI_ERR_TRUNCATE, "the call moves %ld bytes to where there is room for %ld",
                         mv_data_bytes(from), mv_data_bytes(to));
    MV_NOTIFY(moving, call, from, to);
    return true;
}

static bool check_given(mv_call *call, const mv_data_names *names, const given *buffer, int target, mv_data *data) {
    return !buffer || (mv_check_data(call, names, buffer->address, buffer->count, buffer->type, data) &&
                       (target == MPI_PROC_NULL || mv_uses_data(call, names->address, data, MV_FOR_DATA)));
}

static bool check_buffers(mv_call *call, const asked *args, mv_rma *rma) {
    static const mv_data_names origin = {"origin_addr", "origin_count", "origin_datatype"},
                               result = {"result_addr", "result_count", "result_datatype"},
                               compare = {"compare_addr", "count", "datatype"},
                               target = {"the target", "target_count", "target_datatype"};
    return check_given(call, &origin, args->has_op && args->op == MPI_NO_OP ? NULL : args->sent, args->target,
                       &rma->sent) &&
           check_given(call, args->sent ? &result : &origin, args->fetched, args->target, &rma->fetched) &&
           check_given(call, &compare, args->compared, args->target, &rma->compared) &&
           mv_check_data(call, &target, rma /* any address */, args->count, args->type, &rma->remote);
}

static int issue(mv_call *call, const asked *args) {
    mv_window *window;
    mv_rma rma = {.target = args->target};
    if (!mv_check_window(call, args->win, &window) || !mv_check_target(call, "target_rank", window, args->target) ||
        !check_buffers(call, args, &rma) || (args->has_op && !check_op(call, args, &rma)) ||
        (args->has_request && !mv_check_pointer(call, "request", args->request)))
        return call->error;
    if (args->displacement < 0 && window->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return mv_fail(call, MPI_ERR_DISP, "target_disp is %ld, and must not be negative", args->displacement);
    if (mv_epoch_admit(call, window, args->target, args->has_request) != MPI_SUCCESS ||
        (args->target != MPI_PROC_NULL &&
         (!check_transfer(call, &rma.sent, &rma.remote) || !check_transfer(call, &rma.remote, &rma.fetched) ||
          !mv_window_locate(call, window, args->target, args->displacement, &rma.remote))))
        return call->error;
    if (args->target != MPI_PROC_NULL && mv_data_bytes(&rma.remote) > 0)
        MV_NOTIFY(issuing, call, window, args->target, &rma.remote, args->fetched != NULL);
    return mv_rma_issue(call, window, &rma, args->request);
}

int mv_api_put(mv_call *call, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
               MPI_Win win) {
    return issue(call, &(asked){win, target_rank, target_disp, target_count, target_datatype,
                                .sent = &(given){origin_addr, origin_count, origin_datatype}});
}

int mv_api_rput(mv_call *call, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
                MPI_Win win, MPI_Request *request) {
    return issue(call, &(asked){win, target_rank, target_disp, target_count, target_datatype,
                                .sent = &(given){origin_addr, origin_count, origin_datatype}, .has_request = true,
                                .request = request});
}

int mv_api_get(mv_call *call, void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
               MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win) {
    return issue(call, &(asked){win, target_rank, target_disp, target_count, target_datatype,
                                .fetched = &(given){origin_addr, origin_count, origin_datatype}});
}

int mv_api_rget(mv_call *call, void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
                MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win,
                MPI_Request *request) {
    return issue(call, &(asked){win, target_rank, target_disp, target_count, target_datatype,
                                .fetched = &(given){origin_addr, origin_count, origin_datatype}, .has_request = true,
                                .request = request});
}

int mv_api_accumulate(mv_call *call, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                      int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
                      MPI_Op op, MPI_Win win) {
    return issue(call,
                 &(asked){win, target_rank, target_disp, target_count, target_datatype,
                          .sent = &(given){origin_addr, origin_count, origin_datatype}, .has_op = true, .op = op});
}

int mv_api_raccumulate(mv_call *call, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                       int target_rank, MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype,
                       MPI_Op op, MPI_Win win, MPI_Request *request) {
    return issue(call, &(asked){win, target_rank, target_disp, target_count, target_datatype,
                                .sent = &(given){origin_addr, origin_count, origin_datatype}, .has_op = true, .op = op,
                                .has_request = true, .request = request});
}

int mv_api_get_accumulate(mv_call *call, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                          void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype, int target_rank,
                          MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op,
                          MPI_Win win) {
    return issue(call,
                 &(asked){win, target_rank, target_disp, target_count, target_datatype,
                          .sent = &(given){origin_addr, origin_count, origin_datatype},
                          .fetched = &(given){result_addr, result_count, result_datatype}, .has_op = true, .op = op});
}

int mv_api_rget_accumulate(mv_call *call, const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                           void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype, int target_rank,
                           MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op,
                           MPI_Win win, MPI_Request *request) {
    return issue(call, &(asked){win, target_rank, target_disp, target_count, target_datatype,
                                .sent = &(given){origin_addr, origin_count, origin_datatype},
                                .fetched = &(given){result_addr, result_count, result_datatype}, .has_op = true,
                                .op = op, .has_request = true, .request = request});
}

static int issue_on_one(mv_call *call, asked args, const void *origin_addr, void *result_addr) {
    mv_window *window;
    mv_datatype *type;
    if (!mv_check_window(call, args.win, &window) || !mv_check_type(call, "datatype", args.type, &type))
        return call->error;
    if (!type->name)
        return mv_fail(call, MPI_ERR_TYPE, "datatype must be predefined");
    args.sent = &(given){origin_addr, 1, args.type};
    args.fetched = &(given){result_addr, 1, args.type};
    return issue(call, &args);
}

int mv_api_fetch_and_op(mv_call *call, const void *origin_addr, void *result_addr, MPI_Datatype datatype,
                        int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win) {
    return issue_on_one(call, (asked){win, target_rank, target_disp, 1, datatype, .has_op = true, .op = op},
                        origin_addr, result_addr);
}

int mv_api_compare_and_swap(mv_call *call, const void *origin_addr, const void *compare_addr, void *result_addr,
                            MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win) {
    return issue_on_one(call,
                        (asked){win, target_rank, target_disp, 1, datatype,
                                .compared = &(given){compare_addr, 1, datatype}, .has_op = true, .op = MPI_REPLACE},
                        origin_addr, result_addr);
}
