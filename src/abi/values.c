#include "abi/values.h"

#include "base/unset_pattern.h"
#include "mpi_model/status.h"

#include <limits.h>

/* How the statuses of all dialects begin. Fortran's are arrays of ints. */
typedef struct __attribute__((packed)) foreign_status {
    int source, tag, error, cancelled;
    MPI_Count bytes;
} foreign_status;

/* A small code that is no class is moved up here, where the model has none either. */
enum { NO_CODES = 1 << 29, CLASSES = 256 };

/* The result does not look like any handle, unless it shows that its memory was never set. */
static int invalid_handle(uintptr_t handle) {
    return mv_looks_unset(handle, sizeof(int)) ? (int)handle : mv_handle_serial((int)handle) | 1 << 25;
}

int mv_handle_of_integer(const mv_dialect *dialect, mv_kind kind, int integer) {
    if (mv_handle_is_created(integer))
        return integer;
    for (const mv_predefined_handle *each = dialect->handles[kind]; each->native != INT_MAX; each++)
        if (each->integer == integer)
            return each->native;
    return invalid_handle((unsigned)integer);
}

static const mv_predefined_handle *with_value(const mv_predefined_handle *list, uintptr_t handle) {
    while (list && list->native != INT_MAX && (uintptr_t)list->foreign != handle)
        list++;
    return list && list->native != INT_MAX ? list : NULL;
}

int mv_native_handle(const mv_dialect *dialect, mv_kind kind, uintptr_t handle) {
    if (dialect->header.is_fortran)
        return mv_handle_of_integer(dialect, kind, (int)handle);
    if (handle <= UINT32_MAX && mv_handle_is_created((int)handle))
        return (int)handle;
    const mv_predefined_handle *found = with_value(dialect->handles[kind], handle);
    for (int other = 0; !found && other < MV_KINDS_OF_HANDLES; other++) /* so that an error can name it */
        found = other == MV_KIND_FILE ? NULL : with_value(dialect->handles[other], handle);
    return found ? found->native : invalid_handle(handle);
}

static const mv_predefined_handle *standing_for(const mv_dialect *dialect, mv_kind kind, int handle) {
    const mv_predefined_handle *each = dialect->handles[kind];
    if (mv_handle_is_created(handle))
        return NULL;
    while (each->native != INT_MAX && each->native != handle)
        each++;
    return each->native != INT_MAX ? each : NULL;
}

int mv_integer_of_handle(const mv_dialect *dialect, mv_kind kind, int handle) {
    const mv_predefined_handle *found = standing_for(dialect, kind, handle);
    return found ? found->integer : handle;
}

uintptr_t mv_foreign_handle(const mv_dialect *dialect, mv_kind kind, int handle) {
    const mv_predefined_handle *found = standing_for(dialect, kind, handle);
    if (!found)
        return (unsigned)handle;
    return dialect->header.is_fortran ? (unsigned)found->integer : (uintptr_t)found->foreign;
}

static int side(const mv_constant *constant, bool is_native) {
    return is_native ? constant->native : constant->foreign;
}

static const mv_constant *find(const mv_constant *list, bool is_native, long value) {
    while (list->native != INT_MAX && side(list, is_native) != value)
        list++;
    return list->native != INT_MAX ? list : NULL;
}

/* A value that is no constant stays as it is, unless it is one on the other side. Then it takes the place that such a
 * constant has left, so that the whole is one to one. */
static long exchange(const mv_constant *list, bool to_native, long value) {
    const mv_constant *found = find(list, !to_native, value);
    if (found)
        return side(found, to_native);
    while ((found = find(list, to_native, value)))
        value = side(found, !to_native);
    return value;
}

static long native_bits(const mv_constant *list, long bits) {
    long native = 0;
    for (; list->native != INT_MAX; list++) {
        native |= bits & list->foreign ? list->native : 0;
        bits &= ~(long)list->foreign;
    }
    return bits ? native | 1 << 30 : native;
}

static int foreign_bits(const mv_constant *list, int bits) {
    int foreign = 0;
    for (; list->native != INT_MAX; list++)
        foreign |= bits & list->native ? list->foreign : 0;
    return foreign;
}

static int native_code(const mv_dialect *dialect, int code) {
    const mv_constant *found = find(dialect->constants[MV_ERROR_CLASSES], false, code);
    if (found || code < 0)
        return found ? found->native : code;
    if (code > dialect->last_code)
        return code > MPI_ERR_LASTCODE ? -code : code - dialect->last_code + MPI_ERR_LASTCODE;
    bool has_class = dialect->code_offset && code > dialect->code_offset && code < dialect->code_offset + CLASSES;
    return has_class ? code - dialect->code_offset + CLASSES * (NO_CODES / CLASSES - 1) : NO_CODES + code;
}

/* A code loses its reason, for which the dialects have no room below their MPI_ERR_LASTCODE. */
static int foreign_code(const mv_dialect *dialect, int code) {
    if (code <= MPI_SUCCESS)
        return code < -MPI_ERR_LASTCODE && code > INT_MIN ? -code : code;
    if (code >= NO_CODES)
        return code > MPI_ERR_LASTCODE - 1 ? code - MPI_ERR_LASTCODE + dialect->last_code : code - NO_CODES;
    if (code >= CLASSES && dialect->code_offset)
        return dialect->code_offset + code % CLASSES;
    const mv_constant *found = find(dialect->constants[MV_ERROR_CLASSES], true, code % CLASSES);
    return (found ? found : find(dialect->constants[MV_ERROR_CLASSES], true, MPI_ERR_OTHER))->foreign;
}

long mv_native_constant(const mv_dialect *dialect, mv_set set, long value) {
    if (set >= MV_SETS || (set <= MV_TAGS && value >= 0))
        return value;
    if (set == MV_ERROR_CLASSES)
        return native_code(dialect, (int)value);
    if (set == MV_ASSERTIONS || set == MV_ACCESS_MODES)
        return native_bits(dialect->constants[set], value);
    return exchange(dialect->constants[set], true, value);
}

int mv_foreign_constant(const mv_dialect *dialect, mv_set set, int value) {
    if (set >= MV_SETS || (set <= MV_TAGS && value >= 0))
        return value + (set == MV_INDICES && value != MPI_UNDEFINED);
    if (set == MV_ERROR_CLASSES)
        return foreign_code(dialect, value);
    if (set == MV_ASSERTIONS || set == MV_ACCESS_MODES)
        return foreign_bits(dialect->constants[set], value);
    return (int)exchange(dialect->constants[set], false, value);
}

void mv_read_status(const mv_dialect *dialect, const void *foreign, MPI_Status *status) {
    const foreign_status *given = foreign;
    status->MPI_SOURCE = (int)mv_native_constant(dialect, MV_RANKS, given->source);
    status->MPI_TAG = (int)mv_native_constant(dialect, MV_TAGS, given->tag);
    status->MPI_ERROR = (int)mv_native_constant(dialect, MV_ERROR_CLASSES, given->error);
    mv_status_set_hidden(status, given->bytes & INT64_MAX, given->cancelled);
}

void mv_write_status(const mv_dialect *dialect, const MPI_Status *status, void *foreign) {
    foreign_status *given = foreign;
    if (status->MPI_SOURCE != MV_UNTOUCHED)
        given->source = mv_foreign_constant(dialect, MV_RANKS, status->MPI_SOURCE);
    if (status->MPI_TAG != MV_UNTOUCHED)
        given->tag = mv_foreign_constant(dialect, MV_TAGS, status->MPI_TAG);
    if (status->MPI_ERROR != MV_UNTOUCHED)
        given->error = mv_foreign_constant(dialect, MV_ERROR_CLASSES, status->MPI_ERROR);
    if (status->count_hi_and_cancelled != MV_UNTOUCHED) {
        given->cancelled = mv_status_cancelled(status);
        given->bytes = mv_status_bytes(status);
    }
}
