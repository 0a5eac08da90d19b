/* Error handlers. */
#include "api/error_handling.h"

#include "rma/window.h"

static bool find_errhandler(mv_call *call, MPI_Errhandler handle, mv_errhandler **handler) {
    *handler = mv_errhandler_builtin(handle);
    if (!*handler)
        *handler = mv_check_handle(call, "errhandler", MV_KIND_ERRHANDLER, handle, MPI_ERR_ARG);
    return *handler != NULL;
}

bool mv_check_errhandler(mv_call *call, MPI_Errhandler handle, mv_kind kind, mv_errhandler **handler) {
    return find_errhandler(call, handle, handler) &&
           (!mv_handle_is_created(handle) || (*handler)->kind == kind ||
            MV_REJECT(call, MPI_ERR_ARG, "errhandler was created for %ss, and not for %ss",
                      mv_kind_name((*handler)->kind), mv_kind_name(kind)));
}

/* Each handle that the program holds is one reference. A communicator can hand out one that had been freed. */
static MPI_Errhandler hand_out(mv_call *call, mv_errhandler *handler) {
    if (handler->object.references == 0)
        return handler->object.handle;
    mv_object_retain(&handler->object);
    if (handler->handle_count++ == 0) {
        handler->object.origin = call->origin;
        mv_handles_restore(&call->rank->handles, &handler->object);
    }
    return handler->object.handle;
}

int mv_get_errhandler(mv_call *call, mv_errhandler *handler, MPI_Errhandler *errhandler) {
    if (!mv_check_pointer(call, "errhandler", errhandler))
        return call->error;
    *errhandler = hand_out(call, handler);
    return MPI_SUCCESS;
}

/* The shell raises what the body returns, unless that is MPI_SUCCESS. */
int mv_call_errhandler(mv_call *call, int errorcode) {
    if (errorcode == MPI_SUCCESS)
        mv_call_tell_handler(call, errorcode);
    return errorcode;
}

int mv_create_errhandler(mv_call *call, mv_kind kind, MPI_Comm_errhandler_function *function,
                         MPI_Errhandler *errhandler) {
    if (!function)
        return mv_fail(call, MPI_ERR_ARG, "the handler's function is NULL");
    if (!mv_check_pointer(call, "errhandler", errhandler))
        return call->error;
    mv_errhandler *handler = MV_NEW(mv_errhandler);
    *handler = (mv_errhandler){.object.references = 1, .handle_count = 1, .kind = kind, .function = function};
    *errhandler = mv_publish(call, MV_KIND_ERRHANDLER, &handler->object);
    return MPI_SUCCESS;
}

int mv_api_comm_create_errhandler(mv_call *call, MPI_Comm_errhandler_function *comm_errhandler_fn,
                                  MPI_Errhandler *errhandler) {
    return mv_create_errhandler(call, MV_KIND_COMM, comm_errhandler_fn, errhandler);
}

int mv_api_comm_set_errhandler(mv_call *call, MPI_Comm comm, MPI_Errhandler errhandler) {
    mv_comm *target;
    mv_errhandler *handler;
    if (!mv_check_comm(call, "comm", comm, &target) || !mv_check_errhandler(call, errhandler, MV_KIND_COMM, &handler))
        return call->error;
    mv_comm_set_handler(target, handler);
    return MPI_SUCCESS;
}

int mv_api_comm_get_errhandler(mv_call *call, MPI_Comm comm, MPI_Errhandler *errhandler) {
    mv_comm *source;
    return mv_check_comm(call, "comm", comm, &source) ? mv_get_errhandler(call, source->errhandler, errhandler)
                                                      : call->error;
}

int mv_api_errhandler_free(mv_call *call, MPI_Errhandler *errhandler) {
    mv_errhandler *handler;
    if (!mv_check_pointer(call, "errhandler", errhandler) || !find_errhandler(call, *errhandler, &handler))
        return call->error;
    if (handler->handle_count > 0 && --handler->handle_count == 0)
        mv_handles_remove(&call->rank->handles, &handler->object);
    mv_errhandler_release(handler);
    *errhandler = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}

int mv_api_comm_call_errhandler(mv_call *call, MPI_Comm comm, int errorcode) {
    mv_comm *target;
    return mv_check_comm(call, "comm", comm, &target) ? mv_call_errhandler(call, errorcode) : call->error;
}

int mv_api_errhandler_create(mv_call *call, MPI_Comm_errhandler_function *comm_errhandler_fn,
                             MPI_Errhandler *errhandler) {
    return mv_api_comm_create_errhandler(call, comm_errhandler_fn, errhandler);
}

int mv_api_errhandler_set(mv_call *call, MPI_Comm comm, MPI_Errhandler errhandler) {
    return mv_api_comm_set_errhandler(call, comm, errhandler);
}

int mv_api_errhandler_get(mv_call *call, MPI_Comm comm, MPI_Errhandler *errhandler) {
    return mv_api_comm_get_errhandler(call, comm, errhandler);
}

int mv_api_win_create_errhandler(mv_call *call, MPI_Win_errhandler_function *win_errhandler_fn,
                                 MPI_Errhandler *errhandler) {
    return mv_create_errhandler(call, MV_KIND_WINDOW, win_errhandler_fn, errhandler);
}

int mv_api_win_set_errhandler(mv_call *call, MPI_Win win, MPI_Errhandler errhandler) {
    mv_window *target;
    mv_errhandler *handler;
    if (!mv_check_window(call, win, &target) || !mv_check_errhandler(call, errhandler, MV_KIND_WINDOW, &handler))
        return call->error;
    mv_comm_set_handler(target->comm, handler);
    return MPI_SUCCESS;
}

int mv_api_win_get_errhandler(mv_call *call, MPI_Win win, MPI_Errhandler *errhandler) {
    mv_window *source;
    return mv_check_window(call, win, &source) ? mv_get_errhandler(call, source->comm->errhandler, errhandler)
                                               : call->error;
}

int mv_api_win_call_errhandler(mv_call *call, MPI_Win win, int errorcode) {
    mv_window *target;
    return mv_check_window(call, win, &target) ? mv_call_errhandler(call, errorcode) : call->error;
}

/* These are MPICH's, whose libraries for Fortran and C++ keep the program's function in the state. */

static void call_with_state(const mv_proxy *proxy, MPI_Comm_errhandler_function *function, int handle, int code) {
    ((MPIX_Errhandler_function_x *)(void (*)(void))function)(handle == MV_NULL_FILE ? 0 : (unsigned)handle, code,
                                                             proxy->state);
}

static int create_with_state(mv_call *call, mv_kind kind, MPIX_Errhandler_function_x *function,
                             MPIX_Destructor_function *destroy, void *state, MPI_Errhandler *errhandler) {
    if (mv_create_errhandler(call, kind, (MPI_Comm_errhandler_function *)(void (*)(void))function, errhandler))
        return call->error;
    mv_errhandler *handler = mv_handles_find(&call->rank->handles, MV_KIND_ERRHANDLER, *errhandler);
    handler->proxy = (mv_proxy){(void (*)(void))call_with_state, call->rank, state};
    handler->destroy = destroy;
    return MPI_SUCCESS;
}

int mv_api_comm_create_errhandler_x_x(mv_call *call, MPIX_Errhandler_function_x *errhandler_fn,
                                      MPIX_Destructor_function *destructor_fn, void *extra_state,
                                      MPI_Errhandler *errhandler) {
    return create_with_state(call, MV_KIND_COMM, errhandler_fn, destructor_fn, extra_state, errhandler);
}

int mv_api_file_create_errhandler_x_x(mv_call *call, MPIX_Errhandler_function_x *errhandler_fn,
                                      MPIX_Destructor_function *destructor_fn, void *extra_state,
                                      MPI_Errhandler *errhandler) {
    return create_with_state(call, MV_KIND_FILE, errhandler_fn, destructor_fn, extra_state, errhandler);
}

int mv_api_session_create_errhandler_x_x(mv_call *call, MPIX_Errhandler_function_x *errhandler_fn,
                                         MPIX_Destructor_function *destructor_fn, void *extra_state,
                                         MPI_Errhandler *errhandler) {
    return create_with_state(call, MV_KIND_SESSION, errhandler_fn, destructor_fn, extra_state, errhandler);
}

int mv_api_win_create_errhandler_x_x(mv_call *call, MPIX_Errhandler_function_x *errhandler_fn,
                                     MPIX_Destructor_function *destructor_fn, void *extra_state,
                                     MPI_Errhandler *errhandler) {
    return create_with_state(call, MV_KIND_WINDOW, errhandler_fn, destructor_fn, extra_state, errhandler);
}
