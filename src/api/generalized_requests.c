/* Generalized requests, which the program completes itself, and MPICH's extended ones. */
#include "api/api.h"
#include "requests/generalized.h"

static bool check_callbacks(mv_call *call, const mv_callbacks *callbacks) {
    const char *missing = !callbacks->query    ? "query_fn"
                          : !callbacks->free   ? "free_fn"
                          : !callbacks->cancel ? "cancel_fn"
                                               : NULL;
    return !missing || MV_REJECT(call, MPI_ERR_ARG, "%s is NULL", missing);
}

static int start_generalized(mv_call *call, const mv_callbacks *callbacks, MPI_Request *request) {
    if (!check_callbacks(call, callbacks) || !mv_check_pointer(call, "request", request))
        return call->error;
    return mv_request_launch(call, mv_generalized_request(call, callbacks),
                             (mv_launch){MV_NONBLOCKING, request, MPI_INFO_NULL}, MPI_STATUS_IGNORE);
}

int mv_api_grequest_start(mv_call *call, MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                          MPI_Grequest_cancel_function *cancel_fn, void *extra_state, MPI_Request *request) {
    return start_generalized(call, &(mv_callbacks){query_fn, free_fn, cancel_fn, .state = extra_state}, request);
}

int mv_api_grequest_start_x(mv_call *call, MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                            MPI_Grequest_cancel_function *cancel_fn, MPIX_Grequest_poll_function *poll_fn,
                            MPIX_Grequest_wait_function *wait_fn, void *extra_state, MPI_Request *request) {
    return start_generalized(call, &(mv_callbacks){query_fn, free_fn, cancel_fn, poll_fn, wait_fn, extra_state},
                             request);
}

int mv_api_grequest_class_create_x(mv_call *call, MPI_Grequest_query_function *query_fn,
                                   MPI_Grequest_free_function *free_fn, MPI_Grequest_cancel_function *cancel_fn,
                                   MPIX_Grequest_poll_function *poll_fn, MPIX_Grequest_wait_function *wait_fn,
                                   MPIX_Grequest_class *greq_class) {
    mv_callbacks callbacks = {query_fn, free_fn, cancel_fn, poll_fn, wait_fn, NULL};
    if (!check_callbacks(call, &callbacks) || !mv_check_pointer(call, "greq_class", greq_class))
        return call->error;
    MV_PUSH(call->rank->request_classes, mv_copy(&callbacks, sizeof callbacks));
    *greq_class = call->rank->request_classes.count;
    return MPI_SUCCESS;
}

int mv_api_grequest_class_allocate_x(mv_call *call, MPIX_Grequest_class greq_class, void *extra_state,
                                     MPI_Request *request) {
    if (greq_class < 1 || greq_class > call->rank->request_classes.count)
        return mv_fail(call, MPI_ERR_ARG, "greq_class does not come from MPIX_Grequest_class_create");
    mv_callbacks callbacks = *call->rank->request_classes.items[greq_class - 1];
    callbacks.state = extra_state;
    return start_generalized(call, &callbacks, request);
}

int mv_api_grequest_complete(mv_call *call, MPI_Request request) {
    mv_request *found = mv_check_handle(call, "request", MV_KIND_REQUEST, request, MPI_ERR_REQUEST);
    if (!found)
        return call->error;
    if (!mv_request_is_generalized(found))
        return mv_fail(call, MPI_ERR_REQUEST, "request does not come from MPI_Grequest_start");
    return mv_generalized_complete(call, found);
}
