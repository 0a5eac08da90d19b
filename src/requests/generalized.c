#include "requests/generalized.h"

#include "mpi_model/callbacks.h"
#include "mpi_model/driver.h"
#include "mpi_model/status.h"

typedef struct generalized_request {
    mv_request request;
    mv_operation operation;
    mv_callbacks callbacks;
    bool in_fortran;
} generalized_request;

typedef void fortran_query(void *state, MPI_Status *status, int *error);
typedef void fortran_free(void *state, int *error);
typedef void fortran_cancel(void *state, int *complete, int *error);
#define AS(type, callback) ((type *)(void (*)(void))(callback))

static bool is_in_fortran(const mv_request *request) {
    return ((const generalized_request *)request)->in_fortran;
}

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
    const mv_callbacks *callbacks = callbacks_of(request);
    int error = MPI_SUCCESS;
    MV_CALLING_BACK;
    if (is_in_fortran(request))
        AS(fortran_query, callbacks->query)(callbacks->state, &filled, &error);
    else
        error = callbacks->query(callbacks->state, &filled);
    if (status != MPI_STATUS_IGNORE) {
        filled.MPI_ERROR = status->MPI_ERROR;
        *status = filled;
    }
    return error;
}

static int retire(mv_request *request) {
    const mv_callbacks *callbacks = callbacks_of(request);
    int error = MPI_SUCCESS;
    MV_CALLING_BACK;
    if (!is_in_fortran(request))
        return callbacks->free(callbacks->state);
    AS(fortran_free, callbacks->free)(callbacks->state, &error);
    return error;
}

static int cancel(mv_request *request) {
    const mv_callbacks *callbacks = callbacks_of(request);
    int error = MPI_SUCCESS, complete = mv_operation_done(request->operation);
    MV_CALLING_BACK;
    if (!is_in_fortran(request))
        return callbacks->cancel(callbacks->state, complete);
    AS(fortran_cancel, callbacks->cancel)(callbacks->state, &complete, &error);
    return error;
}

typedef struct driving {
    mv_callbacks callbacks;
    bool waits;
    int error;
} driving;

static void call_driver(void *argument) {
    driving *task = argument;
    MPI_Status status;
    mv_status_set_empty(&status);
    MV_CALLING_BACK;
    task->error = task->waits ? task->callbacks.wait(1, &task->callbacks.state, 0, &status)
                              : task->callbacks.poll(task->callbacks.state, &status);
}

/* As in MPICH, the callback that may block is for MPI_Waitall. */
static int drive(mv_request *request, bool for_all) {
    const mv_callbacks *callbacks = callbacks_of(request);
    driving task = {*callbacks, callbacks->wait && (for_all || !callbacks->poll), MPI_SUCCESS};
    mv_the_driver.visit(request->rank, call_driver, &task);
    return task.error;
}

static const mv_request_class plain = {start, report, retire, .cancel = cancel};
static const mv_request_class extended = {start, report, retire, .cancel = cancel, .drive = drive};

mv_request *mv_generalized_request(mv_call *call, const mv_callbacks *callbacks) {
    generalized_request *self = mv_request_new(call, callbacks->poll || callbacks->wait ? &extended : &plain,
                                               sizeof *self, offsetof(generalized_request, operation), NULL);
    self->callbacks = *callbacks;
    return &self->request;
}

bool mv_request_is_generalized(const mv_request *request) {
    return request->class == &plain || request->class == &extended;
}

void mv_generalized_use_fortran(mv_request *request) {
    ((generalized_request *)request)->in_fortran = true;
}

int mv_generalized_complete(mv_call *call, mv_request *request) {
    if (mv_operation_done(request->operation))
        return mv_fail(call, MPI_ERR_REQUEST, "request has been completed already");
    request->operation->certain = true;
    mv_operation_release(request->operation);
    return MPI_SUCCESS;
}
