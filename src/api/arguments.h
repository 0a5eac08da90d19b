/* Tells the observers of memory that a call is about to use, once the arguments that describe it have been checked. */
#ifndef MV_API_ARGUMENTS_H
#define MV_API_ARGUMENTS_H

#include "mpi_model/call.h"
#include "mpi_model/memory_argument.h"
#include "mpi_model/observer.h"

/* These return true, so that they can stand among the checks. */
static inline bool mv_uses_data(const mv_call *call, const char *name, const mv_data *data, mv_purpose purpose) {
    MV_NOTIFY(given, call, &(mv_memory_argument){name, *data, .purpose = purpose});
    return true;
}

static inline bool mv_uses_pieces(const mv_call *call, const char *name, const struct mv_layout *pieces) {
    MV_NOTIFY(given, call, &(mv_memory_argument){name, .pieces = pieces});
    return true;
}

static inline bool mv_uses_array(const mv_call *call, const char *name, const void *array, MPI_Count length,
                                 size_t item_bytes, mv_purpose purpose) {
    MPI_Count bytes;
    void *start = (void *)array;
    if (!MV_IS_OBSERVED(given) || length <= 0 || array == MPI_STATUSES_IGNORE)
        return true;
    mv_find_original(call->translation, &start, &item_bytes);
    if (item_bytes == 0 || __builtin_mul_overflow(length, item_bytes, &bytes))
        return true;
    MV_NOTIFY(given, call,
              &(mv_memory_argument){name, {start, bytes, mv_datatype_builtin(MPI_BYTE)}, NULL, item_bytes, purpose});
    return true;
}

#endif
