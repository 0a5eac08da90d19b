/* Starting, completing, cancelling and freeing requests. */
#include "api/api.h"
#include "mpi_model/inbox.h"
#include "mpi_model/message.h"
#include "requests/completion.h"

static bool check_request(mv_call *call, const char *name, MPI_Request handle, int index, mv_request **request) {
    *request = mv_find_request(call, handle, name, index);
    if (*request && (*request)->comm)
        mv_call_use_handler_of(call, (*request)->comm);
    return *request != NULL;
}

static int complete_single(mv_call *call, MPI_Request *request, bool polls, int *flag, MPI_Status *status) {
    if (!request)
        return mv_fail(call, MPI_ERR_REQUEST, "request is NULL");
    if (!mv_check_status(call, status) || (polls && !mv_check_pointer(call, "flag", flag)))
        return call->error;
    return mv_complete(call, &(mv_completion){MV_ONE, polls, 1, request, .flag = flag, .statuses = status});
}

int mv_api_wait(mv_call *call, MPI_Request *request, MPI_Status *status) {
    return complete_single(call, request, false, NULL, status);
}

int mv_api_test(mv_call *call, MPI_Request *request, int *flag, MPI_Status *status) {
    return complete_single(call, request, true, flag, status);
}

static int complete_array(mv_call *call, const mv_completion *asked) {
    bool one = asked->rule == MV_ONE, some = asked->rule == MV_SOME;
    if (!mv_check_count(call, some ? "incount" : "count", asked->count) ||
        !mv_check_array(call, "array_of_requests", asked->handles, asked->count) ||
        !(one ? mv_check_status(call, asked->statuses)
              : mv_check_array(call, "array_of_statuses", asked->statuses, asked->count)) ||
        (asked->polls && !some && !mv_check_pointer(call, "flag", asked->flag)) ||
        (one && !mv_check_pointer(call, "index", asked->indices)) ||
        (some && !mv_check_pointer(call, "outcount", asked->completed)) ||
        (some && !mv_check_array(call, "array_of_indices", asked->indices, asked->count)))
        return call->error;
    return mv_complete(call, asked);
}

int mv_api_waitall(mv_call *call, int count, MPI_Request requests[], MPI_Status *statuses) {
    return complete_array(call, &(mv_completion){MV_ALL, false, count, requests, .statuses = statuses});
}

int mv_api_testall(mv_call *call, int count, MPI_Request requests[], int *flag, MPI_Status *statuses) {
    return complete_array(call, &(mv_completion){MV_ALL, true, count, requests, .flag = flag, .statuses = statuses});
}

int mv_api_waitany(mv_call *call, int count, MPI_Request requests[], int *index, MPI_Status *status) {
    return complete_array(call, &(mv_completion){MV_ONE, false, count, requests, .indices = index, .statuses = status});
}

int mv_api_testany(mv_call *call, int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status) {
    return complete_array(
        call, &(mv_completion){MV_ONE, true, count, requests, .flag = flag, .indices = index, .statuses = status});
}

int mv_api_waitsome(mv_call *call, int incount, MPI_Request requests[], int *outcount, int indices[],
                    MPI_Status *statuses) {
    return complete_array(
        call, &(mv_completion){MV_SOME, false, incount, requests, NULL, outcount, indices, statuses, false});
}

int mv_api_testsome(mv_call *call, int incount, MPI_Request requests[], int *outcount, int indices[],
                    MPI_Status *statuses) {
    return complete_array(call,
                          &(mv_completion){MV_SOME, true, incount, requests, NULL, outcount, indices, statuses, false});
}

int mv_api_request_get_status(mv_call *call, MPI_Request request, int *flag, MPI_Status *status) {
    mv_request *found = NULL;
    if ((request != MPI_REQUEST_NULL && !check_request(call, "request", request, -1, &found)) ||
        !mv_check_pointer(call, "flag", flag) || !mv_check_status(call, status))
        return call->error;
    return mv_peek(call, found, flag, status);
}

int mv_api_request_get_status_all(mv_call *call, int count, const MPI_Request requests[], int *flag,
                                  MPI_Status *statuses) {
    return complete_array(call, &(mv_completion){MV_ALL, true, count, (MPI_Request *)requests, .flag = flag,
                                                 .statuses = statuses, .only_looks = true});
}

int mv_api_request_get_status_any(mv_call *call, int count, const MPI_Request requests[], int *index, int *flag,
                                  MPI_Status *status) {
    return complete_array(call, &(mv_completion){MV_ONE, true, count, (MPI_Request *)requests, .flag = flag,
                                                 .indices = index, .statuses = status, .only_looks = true});
}

int mv_api_request_get_status_some(mv_call *call, int incount, const MPI_Request requests[], int *outcount,
                                   int indices[], MPI_Status *statuses) {
    return complete_array(call, &(mv_completion){MV_SOME, true, incount, (MPI_Request *)requests, NULL, outcount,
                                                 indices, statuses, .only_looks = true});
}

static int start(mv_call *call, const char *name, MPI_Request handle, int index) {
    mv_request *request;
    if (!check_request(call, name, handle, index, &request))
        return call->error;
    const char *fault = request->form != MV_PERSISTENT ? "is not persistent"
                        : request->active              ? "is active already"
                                                       : NULL;
    if (fault)
        return mv_fail(call, MPI_ERR_REQUEST, "%s %s", mv_name_entry(name, index), fault);
    return mv_request_start(call, request);
}

int mv_api_start(mv_call *call, MPI_Request *request) {
    return mv_check_pointer(call, "request", request) ? start(call, "request", *request, -1) : call->error;
}

int mv_api_startall(mv_call *call, int count, MPI_Request requests[]) {
    if (!mv_check_count(call, "count", count) || !mv_check_array(call, "array_of_requests", requests, count))
        return call->error;
    int error = MPI_SUCCESS;
    for (int i = 0; i < count && !error; i++)
        error = start(call, "array_of_requests", requests[i], i);
    return error;
}

/* A collective or a partitioned transfer that is under way can be neither freed nor cancelled. */
static bool check_withdrawable(mv_call *call, const MPI_Request *handle, mv_request **request) {
    if (!mv_check_pointer(call, "request", handle) || !check_request(call, "request", *handle, -1, request))
        return false;
    bool is_collective = (*request)->operation->kind == MV_COLLECTIVE;
    return !(*request)->active || !(is_collective || (*request)->class->must_complete) ||
           MV_REJECT(call, MPI_ERR_REQUEST, "request belongs to %s, and %s must be completed",
                     mv_origin_name(&(*request)->object.origin), is_collective ? "a collective" : "such a transfer");
}

int mv_api_request_free(mv_call *call, MPI_Request *request) {
    mv_request *found;
    if (!check_withdrawable(call, request, &found))
        return call->error;
    *request = MPI_REQUEST_NULL;
    return mv_request_free(call, found);
}

int mv_api_cancel(mv_call *call, MPI_Request *request) {
    mv_request *found;
    if (!check_withdrawable(call, request, &found))
        return call->error;
    if (!found->active)
        return mv_fail(call, MPI_ERR_REQUEST, "request is persistent and has not been started");
    if (found->companion)
        mv_unsupported(call, "cancelling a send and a receive that are one request");
    if (found->class->cancel)
        return found->class->cancel(found);
    mv_operation_cancel(found->operation);
    return MPI_SUCCESS;
}
