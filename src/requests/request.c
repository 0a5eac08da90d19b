#include "requests/request.h"

#include "base/list.h"
#include "mpi_model/driver.h"
#include "mpi_model/failure.h"
#include "mpi_model/message.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"

void *mv_request_new(mv_call *call, const mv_request_class *class, size_t bytes, size_t operation_at, mv_comm *comm) {
    mv_request *request = mv_alloc_zeroed(bytes);
    request->object.origin = call->origin;
    request->class = class;
    request->rank = call->rank;
    request->comm = comm;
    request->operation = (mv_operation *)((char *)request + operation_at);
    if (comm)
        mv_object_retain(&comm->object);
    return request;
}

static void drop_handle(mv_request *request) {
    if (request->object.handle)
        mv_handles_remove(&request->rank->handles, &request->object);
    request->object.handle = 0;
}

void mv_request_destroy(mv_request *request) {
    drop_handle(request);
    MV_NOTIFY(buffers_returned, request, NULL);
    if (request->lingers)
        return;
    if (request->class->destroy)
        request->class->destroy(request);
    if (request->comm)
        mv_comm_release(request->comm);
    mv_free(request);
}

int mv_request_start(mv_call *call, mv_request *request) {
    if (request->comm)
        mv_the_driver.starting(request->comm->context);
    *request->operation = (mv_operation){.kind = MV_LOCAL,
                                         .rank = request->rank,
                                         .origin = &request->object.origin,
                                         .purpose = request->purpose,
                                         .blocking = request->form == MV_BLOCKING};
    request->reported = false;
    if (request->form == MV_PERSISTENT)
        MV_NOTIFY(restarting, request, call);
    int error = request->class->start(call, request);
    request->active = error == MPI_SUCCESS;
    if (request->form != MV_BLOCKING)
        MV_NOTIFY(started, request);
    return error;
}

bool mv_request_expose(mv_request *request, int peer) {
    mv_operation *operation = request->operation;
    operation->exposure = mv_exposure_on(request->comm, peer);
    operation->abandoned = mv_comm_knows_fault(request->comm, &operation->exposure, &operation->fault);
    return !operation->abandoned;
}

mv_operation *mv_request_awaited(mv_request *request) {
    mv_operation *operation = request->operation;
    operation->tolerated = request->comm && !request->comm->errhandler->fatal;
    if (request->comm && operation->kind == MV_RECEIVING)
        operation->exposure.acknowledged = request->comm->revoked ? MV_EVERY_DEATH : request->comm->acknowledged;
    return operation;
}

int mv_fail_by_fault(mv_call *call, mv_comm *comm, const mv_exposure *exposure, int fault) {
    mv_comm_learn(comm, call->rank, exposure, fault);
    if (fault == MV_REVOCATION)
        return mv_fail(call, MPIX_ERR_REVOKED, "a member has called MPIX_Comm_revoke");
    return mv_fail(call, MPIX_ERR_PROC_FAILED, "rank %d of MPI_COMM_WORLD %s", fault,
                   mv_world.ranks[fault].dead ? "has died" : "cannot be reached");
}

void mv_request_left_pending(mv_request *request, const mv_call *call) {
    mv_free(request->left_pending_by);
    request->left_pending_by = call ? mv_copy(&call->origin, sizeof call->origin) : NULL;
}

int mv_request_interrupt(mv_call *call, mv_request *request) {
    mv_learn_of_death(call->rank, request->operation->fault);
    mv_request_left_pending(request, call);
    return mv_fail(call, MPIX_ERR_PROC_FAILED_PENDING,
                   "rank %d of MPI_COMM_WORLD, which could have sent the message, is lost; the receive is still active",
                   request->operation->fault);
}

void mv_request_keeps_buffer(mv_request *request, const mv_data *data) {
    if (request->form != MV_PERSISTENT || mv_data_bytes(data) == 0)
        return;
    MPI_Aint low, high;
    mv_data_span(data, &low, &high);
    MV_NOTIFY(memory_lent, request, mv_offset(data->address, low), 0, "buffer");
}

void mv_request_done_at_once(mv_request *request) {
    request->operation->certain = true;
}

int mv_request_launch(mv_call *call, mv_request *request, mv_launch launch, MPI_Status *status) {
    request->form = launch.form;
    if (launch.form != MV_BLOCKING && request->class->list_memory && MV_IS_OBSERVED(memory_lent))
        request->class->list_memory(request);
    int error = launch.form == MV_PERSISTENT ? MPI_SUCCESS : mv_request_start(call, request);
    if (error) {
        mv_request_destroy(request);
        return error;
    }
    if (launch.form != MV_BLOCKING) {
        *launch.request = mv_handles_add(&call->rank->handles, MV_KIND_REQUEST, &request->object);
        return MPI_SUCCESS;
    }
    mv_await_one(mv_request_awaited(request));
    return mv_request_finish(call, request, NULL, status);
}

int mv_request_report(mv_call *call, mv_request *request, MPI_Status *status) {
    if (request->class->before_report)
        request->class->before_report(request);
    MV_NOTIFY(buffers_returned, request, call);
    if (request->orphan)
        MV_NOTIFY(orphan_filling, request, false);
    int error = request->class->report(call, request, status);
    if (request->orphan)
        MV_NOTIFY(orphan_filling, request, true);
    int companion_error = request->companion ? mv_request_report(call, request->companion, MPI_STATUS_IGNORE) : 0;
    request->reported = request->operation->certain = true;
    if (call && request->operation->abandoned)
        return mv_fail_by_fault(call, request->comm, &request->operation->exposure, request->operation->fault);
    return error ? error : companion_error;
}

/* An abandoned operation goes on where it is, so later starts need another: at most a receive, since those of a
 * collective fail at once. */
static int retire(mv_request *request) {
    if (request->left_pending_by)
        mv_request_left_pending(request, NULL);
    if (!request->operation->abandoned) {
        MV_NOTIFY(finished, request->operation);
        return request->class->retire ? request->class->retire(request) : MPI_SUCCESS;
    }
    if (request->operation->kind != MV_LOCAL) {
        request->lingers = true;
        request->operation = &MV_NEW(mv_receive)->operation;
    }
    return MPI_SUCCESS;
}

int mv_request_finish(mv_call *call, mv_request *request, MPI_Request *handle, MPI_Status *status) {
    int error = mv_request_report(call, request, status), retire_error = retire(request);
    if (request->companion)
        mv_request_finish(NULL, request->companion, NULL, MPI_STATUS_IGNORE);
    request->active = false;
    if (request->form != MV_PERSISTENT) {
        mv_request_destroy(request);
        if (handle)
            *handle = MPI_REQUEST_NULL;
    }
    return error ? error : retire_error;
}

static void finish_unseen(void *request) {
    mv_request_finish(NULL, request, NULL, MPI_STATUS_IGNORE);
}

static void finish_orphan(mv_operation *operation) {
    mv_request *request = MV_CONTAINER(operation->origin, mv_request, object.origin);
    if (operation->kind == MV_SENDING)
        finish_unseen(request);
    else if (mv_rank_is_in_mpi(request->rank))
        mv_the_driver.visit(request->rank, finish_unseen, request);
}

int mv_request_free(mv_call *call, mv_request *request) {
    MV_NOTIFY(freeing, request);
    MV_NOTIFY(buffers_returned, request, call);
    if (request->companion)
        mv_request_free(call, request->companion);
    request->companion = NULL;
    if (request->operation->kind != MV_LOCAL)
        drop_handle(request);
    request->freed = true;
    request->form = MV_NONBLOCKING;
    if (!request->active)
        mv_request_destroy(request);
    else if (mv_operation_done(request->operation))
        return mv_request_finish(NULL, request, NULL, MPI_STATUS_IGNORE);
    else
        request->operation->when_done = finish_orphan;
    return MPI_SUCCESS;
}
