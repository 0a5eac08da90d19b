#include "mpi_model/errors.h"

#include "base/alloc.h"

enum { CLASS_BITS = 8, SERIALS = 1 << 21, REMEMBERED = 256 };

#define CLASS(constant, text) [constant] = {#constant, text}

static const struct {
    const char *name, *text;
} classes[1 << CLASS_BITS] = {
    CLASS(MPI_SUCCESS, "no error"),
    CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    CLASS(MPI_ERR_COUNT, "invalid count"),
    CLASS(MPI_ERR_TYPE, "invalid datatype"),
    CLASS(MPI_ERR_TAG, "invalid tag"),
    CLASS(MPI_ERR_COMM, "invalid communicator"),
    CLASS(MPI_ERR_RANK, "invalid rank"),
    CLASS(MPI_ERR_ROOT, "invalid root"),
    CLASS(MPI_ERR_GROUP, "invalid group"),
    CLASS(MPI_ERR_OP, "invalid reduction op"),
    CLASS(MPI_ERR_TOPOLOGY, "invalid topology"),
    CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    CLASS(MPI_ERR_ARG, "invalid argument"),
    CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    CLASS(MPI_ERR_TRUNCATE, "message truncated"),
    CLASS(MPI_ERR_OTHER, "other MPI error"),
    CLASS(MPI_ERR_INTERN, "internal error"),
    CLASS(MPI_ERR_IN_STATUS, "the errors are in the statuses"),
    CLASS(MPI_ERR_PENDING, "request still pending"),
    CLASS(MPI_ERR_REQUEST, "invalid request"),
    CLASS(MPI_ERR_ACCESS, "permission denied"),
    CLASS(MPI_ERR_AMODE, "invalid access mode"),
    CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    CLASS(MPI_ERR_CONVERSION, "data conversion failed"),
    CLASS(MPI_ERR_DUP_DATAREP, "data representation already defined"),
    CLASS(MPI_ERR_FILE_EXISTS, "file exists"),
    CLASS(MPI_ERR_FILE_IN_USE, "file in use"),
    CLASS(MPI_ERR_FILE, "invalid file handle"),
    CLASS(MPI_ERR_INFO, "invalid info object"),
    CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    CLASS(MPI_ERR_INFO_NOKEY, "no such info key"),
    CLASS(MPI_ERR_IO, "input or output failed"),
    CLASS(MPI_ERR_NAME, "no such service name"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
    CLASS(MPI_ERR_NOT_SAME, "arguments differ between ranks"),
    CLASS(MPI_ERR_NO_SPACE, "no space left"),
    CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    CLASS(MPI_ERR_PORT, "invalid port name"),
    CLASS(MPI_ERR_QUOTA, "quota exceeded"),
    CLASS(MPI_ERR_READ_ONLY, "file is read-only"),
    CLASS(MPI_ERR_SERVICE, "invalid service name"),
    CLASS(MPI_ERR_SPAWN, "cannot start processes"),
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    CLASS(MPI_ERR_WIN, "invalid window"),
    CLASS(MPI_ERR_BASE, "invalid base address"),
    CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    CLASS(MPI_ERR_KEYVAL, "invalid attribute key"),
    CLASS(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    CLASS(MPI_ERR_RMA_SYNC, "wrong synchronisation of a window"),
    CLASS(MPI_ERR_SIZE, "invalid size"),
    CLASS(MPI_ERR_DISP, "invalid displacement"),
    CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    CLASS(MPI_ERR_RMA_RANGE, "access outside the window"),
    CLASS(MPI_ERR_RMA_ATTACH, "memory cannot be attached"),
    CLASS(MPI_ERR_RMA_SHARED, "memory cannot be shared"),
    CLASS(MPI_ERR_RMA_FLAVOR, "wrong kind of window"),
    CLASS(MPI_T_ERR_MEMORY, "the tool interface is out of memory"),
    CLASS(MPI_T_ERR_NOT_INITIALIZED, "the tool interface is not initialized"),
    CLASS(MPI_T_ERR_CANNOT_INIT, "the tool interface cannot be initialized"),
    CLASS(MPI_T_ERR_INVALID_INDEX, "invalid index of the tool interface"),
    CLASS(MPI_T_ERR_INVALID_ITEM, "invalid item of an enumeration"),
    CLASS(MPI_T_ERR_INVALID_HANDLE, "invalid handle of the tool interface"),
    CLASS(MPI_T_ERR_OUT_OF_HANDLES, "the tool interface has no more handles"),
    CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "the tool interface has no more sessions"),
    CLASS(MPI_T_ERR_INVALID_SESSION, "invalid session of the tool interface"),
    CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "control variable cannot be set now"),
    CLASS(MPI_T_ERR_CVAR_SET_NEVER, "control variable can no longer be set"),
    CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "performance variable cannot be started or stopped"),
    CLASS(MPI_T_ERR_PVAR_NO_WRITE, "performance variable cannot be written or reset"),
    CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "performance variable cannot be read and reset at once"),
    CLASS(MPI_T_ERR_INVALID_NAME, "no such variable or category"),
    CLASS(MPI_T_ERR_INVALID, "invalid use of the tool interface"),
    CLASS(MPI_ERR_SESSION, "invalid session"),
    CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted"),
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "value too large to store"),
    CLASS(MPI_T_ERR_NOT_SUPPORTED, "the tool interface does not support that"),
    CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "that part of the tool interface is not accessible"),
    CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    CLASS(MPI_ERR_ABI, "invalid use of the binary interface"),
    CLASS(MPIX_ERR_PROC_FAILED, "a process has failed"),
    CLASS(MPIX_ERR_PROC_FAILED_PENDING, "request still pending after a process failed"),
    CLASS(MPIX_ERR_REVOKED, "communicator revoked"),
    CLASS(MPIX_ERR_EAGAIN, "operation cannot be started now"),
    CLASS(MPIX_ERR_NOREQ, "no request can be allocated"),
};

typedef struct mv_error_texts {
    int serial;
    struct {
        int code;
        char *reason;
    } latest[REMEMBERED];
} mv_error_texts;

mv_errhandler mv_unset_errhandler = {.object.handle = MPI_ERRORS_ARE_FATAL, .fatal = true};

mv_errhandler *mv_errhandler_builtin(MPI_Errhandler handle) {
    static mv_errhandler builtin[] = {
        {.object.handle = MPI_ERRORS_ARE_FATAL, .fatal = true},
        {.object.handle = MPI_ERRORS_ABORT, .fatal = true},
        {.object.handle = MPI_ERRORS_RETURN},
        {.object.handle = MPI_ERRORS_THROW_EXCEPTIONS}, /* MPICH's bindings throw when the call has returned */
    };
    for (size_t i = 0; i < MV_COUNT_OF(builtin); i++)
        if (builtin[i].object.handle == handle)
            return &builtin[i];
    return NULL;
}

void mv_errhandler_release(mv_errhandler *handler) {
    if (!mv_object_release(&handler->object))
        return;
    if (handler->destroy && handler->proxy.convention == mv_self)
        handler->destroy(handler->proxy.state);
    mv_free(handler);
}

int mv_error_code_new(mv_rank *rank, int error_class, char *reason) {
    if (!rank->error_texts)
        rank->error_texts = MV_NEW(mv_error_texts);
    mv_error_texts *texts = rank->error_texts;
    texts->serial = texts->serial % (SERIALS - 1) + 1;
    int slot = texts->serial % REMEMBERED;
    mv_free(texts->latest[slot].reason);
    texts->latest[slot].reason = reason;
    texts->latest[slot].code = texts->serial << CLASS_BITS | error_class;
    return texts->latest[slot].code;
}

int mv_error_code_with_reason(const mv_rank *rank, int code) {
    const mv_error_texts *texts = rank->error_texts;
    int latest = texts ? texts->latest[texts->serial % REMEMBERED].code : code;
    return mv_error_class_of(code) > 0 && mv_error_class_of(latest) == mv_error_class_of(code) ? latest : code;
}

int mv_error_class_of(int code) {
    int error_class = code & ((1 << CLASS_BITS) - 1);
    bool valid = code >= 0 && code >> CLASS_BITS < SERIALS && classes[error_class].name;
    return valid && (error_class != MPI_SUCCESS || code == MPI_SUCCESS) ? error_class : -1;
}

const char *mv_error_class_name(int error_class) {
    return classes[error_class < 0 ? MPI_ERR_UNKNOWN : error_class].name;
}

const char *mv_error_class_text(int error_class) {
    return classes[error_class < 0 ? MPI_ERR_UNKNOWN : error_class].text;
}

const char *mv_error_reason(const mv_rank *rank, int code) {
    int slot = (code >> CLASS_BITS) & (REMEMBERED - 1);
    const mv_error_texts *texts = rank->error_texts;
    return texts && texts->latest[slot].code == code ? texts->latest[slot].reason : NULL;
}
