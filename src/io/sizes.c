#include "io/sizes.h"

#include "io/protocol.h"
#include "mpi_model/driver.h"
#include "mpi_model/observer.h"

static mv_file_access use_of_size(mv_file *file, mv_file_deed_kind kind) {
    return (mv_file_access){file, &mv_self->call->origin, kind, .is_blocking = true, .is_atomic = file->is_atomic};
}

MPI_Offset mv_file_size(mv_file *file) {
    const mv_io_protocol *protocol = mv_the_driver.io;
    mv_file_access access = use_of_size(file, MV_READS_SIZE);
    bool takes_turn = access.is_atomic && protocol->begin_atomic;
    access.repeats = mv_file_note_look(file, MV_FN_FILE_GET_SIZE);
    mv_runs_add(&access.runs, 0, INT64_MAX);
    if (takes_turn)
        protocol->begin_atomic(&access);
    MV_NOTIFY(file_accessing, &access);
    MPI_Offset size = mv_common_file_size(file->stored);
    if (takes_turn)
        protocol->end_atomic(&access);
    MV_NOTIFY(file_accessed, &access);
    mv_file_end_look(file);
    mv_free(access.runs.combs.items);
    return size;
}

static int resize(mv_file *file, const void *argument) {
    mv_file_access access = *(const mv_file_access *)argument;
    if (access.kind == MV_RAISES_SIZE && access.size <= mv_common_file_size(file->stored))
        return 0;
    long result = mv_common_file_resize(file->stored, access.size);
    if (result < 0)
        return (int)-result;
    file->common->is_dirty = true;
    MV_NOTIFY(file_accessing, &access);
    MV_NOTIFY(file_accessed, &access);
    return 0;
}

int mv_file_resize(mv_call *call, mv_file *file, mv_file_deed_kind kind, MPI_Offset size) {
    mv_file_access access = use_of_size(file, kind);
    mv_plan *plan = mv_file_plan(call, file, call->origin.function, MV_ALWAYS_WAITS);
    mv_terms_require_number(mv_plan_terms(plan), "size", size);
    access.size = size;
    int error = mv_file_meet_around(call, file, plan, resize, &access);
    return error || !file->common->outcome ? error : mv_fail_on_file(call, "resize", file->path, file->common->outcome);
}
