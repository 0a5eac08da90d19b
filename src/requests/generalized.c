#include "requests/generalized.h"

#include "mpi_model/status.h"

typedef struct generalized_request {
    mv_request request;
    mv_operation operation;
    mv_callbacks callbacks;
} generalized_request;

static const mv_callbacks *callbacks_of(const mv_request *request) {
    return &((const generalized_request *)request)->callbacks;
}

static int start(mv_call *call, mv_request *request) {
    (void)call;
    request->operation->holds = 1;
    return MPI_SUCCESS;
}

static int report(mv_call *call, mv_request *request, MPI_Status *status) {
    if (!call)
        return MPI_SUCCESS;
    MPI_Status filled;
    mv_status_set_empty(&filled);
    int error = callbacks_of(request)->query(callbacks_of(request)->state, &filled);
    if (status != MPI_STATUS_IGNORE) {
        filled.MPI_ERROR = status->MPI_ERROR;
        *status = filled;
    }
    return error;
}

static int retire(mv_request *request) {
    return callbacks_of(request)->free(callbacks_of(request)->state);
}

static int cancel(mv_request *request) {
    return callbacks_of(request)->cancel(callbacks_of(request)->state, mv_operation_done(request->operation));
}

static const mv_request_class class = {start, report, retire, NULL, cancel};

mv_request *mv_generalized_request(mv_call *call, const mv_callbacks *callbacks) {
    generalized_request *self =
        mv_request_new(call, &class, sizeof *self, offsetof(generalized_request, operation), NULL);
    self->callbacks = *callbacks;
    return &self->request;
}

bool mv_request_is_generalized(const mv_request *request) {
    return request->class == &class;
}

int mv_generalized_complete(mv_call *call, mv_request *request) {
    if (mv_operation_done(request->operation))
        return mv_fail(call, MPI_ERR_REQUEST, "request has been completed already");
    request->operation->certain = true;
    mv_operation_release(request->operation);
    return MPI_SUCCESS;
}
