#include "rma/gates.h"

#include "rma/access.h"

/* The collectives of one gate have the same members, so the latest news includes the earlier. */
int mv_gate_await(mv_call *call, mv_gate *gate, mv_request *request) {
    mv_operation *operation = mv_request_awaited(request);
    if (!gate || !mv_the_driver.ordering) {
        mv_await_one(operation);
    } else if (!mv_the_driver.ordering->await_loosely(operation, &gate->news)) {
        MV_PUSH(gate->left, request);
        return MPI_SUCCESS;
    }
    return mv_request_finish(call, request, NULL, MPI_STATUS_IGNORE);
}

int mv_gate_launch(mv_call *call, mv_gate *gate, mv_plan *plan) {
    mv_request *request = (mv_request *)plan;
    request->form = MV_BLOCKING;
    mv_request_start(call, request);
    return mv_gate_await(call, gate, request);
}

void mv_gate_pass(mv_call *call, mv_gate *gate) {
    for (int i = 0; i < gate->left.count; i++)
        mv_gate_await(call, NULL, gate->left.items[i]);
    if (gate->news)
        mv_the_driver.ordering->follow(gate->news);
    mv_free(gate->left.items);
    *gate = (mv_gate){0};
}
