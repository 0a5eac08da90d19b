#include "mpi_model/describe.h"

#include "base/text.h"
#include "base/unset_pattern.h"
#include "mpi_model/datatype.h"
#include "mpi_model/op.h"

#define NAMED(constant) \
    { constant, #constant }

static const char *predefined_name(int handle) {
    static const struct {
        int handle;
        const char *name;
    } names[] = {
        NAMED(MPI_COMM_WORLD),    NAMED(MPI_COMM_SELF),       NAMED(MPI_COMM_NULL),        NAMED(MPI_GROUP_EMPTY),
        NAMED(MPI_GROUP_NULL),    NAMED(MPI_DATATYPE_NULL),   NAMED(MPI_OP_NULL),          NAMED(MPI_REQUEST_NULL),
        NAMED(MPI_INFO_NULL),     NAMED(MPI_INFO_ENV),        NAMED(MPI_WIN_NULL),         NAMED(MPI_MESSAGE_NO_PROC),
        NAMED(MPI_ERRORS_RETURN), NAMED(MPI_ERRHANDLER_NULL), NAMED(MPI_ERRORS_ARE_FATAL), NAMED(MPI_ERRORS_ABORT),
        NAMED(MPI_SESSION_NULL),  NAMED(MPI_KEYVAL_INVALID),  NAMED(MPI_TAG_UB),
    };
    for (size_t i = 0; i < MV_COUNT_OF(names); i++)
        if (names[i].handle == handle)
            return names[i].name;
    const mv_datatype *type = mv_datatype_builtin(handle);
    const mv_op *op = mv_op_builtin(handle);
    return type ? type->name : op ? op->name : NULL;
}

const char *mv_describe_handle(int handle) {
    const char *name = predefined_name(handle);
    if (name)
        return name;
    const char *kind = mv_kind_name(mv_handle_kind(handle));
    bool is_unset = mv_looks_unset((unsigned)handle, sizeof handle);
    if (kind && mv_handle_is_created(handle) && !is_unset)
        return mv_format("%s #%d", kind, mv_handle_serial(handle));
    return mv_format("0x%x%s", (unsigned)handle, is_unset ? " (memory that was never set)" : "");
}

const char *mv_describe_rank(int rank) {
    switch (rank) {
    case MPI_ANY_SOURCE:
        return "MPI_ANY_SOURCE";
    case MPI_PROC_NULL:
        return "MPI_PROC_NULL";
    case MPI_ROOT:
        return "MPI_ROOT";
    default:
        return mv_format("%d", rank);
    }
}

static const char *describe_argument(mv_show show, int64_t value) {
    if (show == MV_SHOW_HANDLE)
        return mv_describe_handle((int)value);
    if (show == MV_SHOW_RANK)
        return mv_describe_rank((int)value);
    return show == MV_SHOW_TAG && value == MPI_ANY_TAG ? "MPI_ANY_TAG" : mv_format("%ld", value);
}

char *mv_describe_call(const mv_origin *origin) {
    const mv_signature_of_call *signature = &mv_functions[origin->function];
    mv_text text = {0};
    mv_text_add(&text, "%s(", signature->name);
    for (int i = 0; i < signature->argument_count; i++)
        mv_text_add(&text, "%s%s=%s", i ? ", " : "", signature->arguments[i].name,
                    describe_argument(signature->arguments[i].show, origin->arguments[i]));
    mv_text_add(&text, ")");
    return text.bytes;
}
