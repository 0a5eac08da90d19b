#include "checker/files/mpi_uses.h"

#include "checker/files/consistency.h"
#include "checker/files/content_races.h"
#include "host/files/observer.h"
#include "io/file.h"
#include "io/sieve.h"

#include <string.h>

/* These last as long as the execution. */
typedef struct handle {
    const void *opening;
    mv_file_sequence *sequence;
} handle;

static bool is_watched(const mv_file *file) {
    return mv_watches_files && file->stored && file->stored->path;
}

static void end_sequence(mv_file *file, mv_function family) {
    const handle *own = file->note;
    if (own && (family == MV_FN_FILE_SYNC || family == MV_FN_FILE_CLOSE))
        own->sequence->ended = mv_file_place_of_call(NULL, NULL);
}

static void begin_sequence(mv_file *file, mv_function family) {
    if (!is_watched(file) || (family != MV_FN_FILE_OPEN && family != MV_FN_FILE_SYNC))
        return;
    if (!file->note) {
        file->note = MV_NEW(handle);
        file->common->note = file->common->note ? file->common->note : file->note;
    }
    mv_file_sequence next = {.begun = mv_file_place_of_call(NULL, NULL)};
    *(handle *)file->note = (handle){file->common->note, mv_copy(&next, sizeof next)};
}

static bool changes_nothing(const mv_file_access *access) {
    if (!access->file->assumes_posix || !access->bytes || !mv_common_file_is_readable(access->file->stored))
        return false;
    long length = 0;
    for (int i = 0; i < access->runs.combs.count; i++)
        length += access->runs.combs.items[i].count * access->runs.combs.items[i].length;
    char *old = mv_alloc((size_t)length);
    bool is_same = mv_read_runs(access->file->stored, &access->runs, old) == length &&
                   memcmp(old, access->bytes, (size_t)length) == 0;
    mv_free(old);
    return is_same;
}

static void tell(const mv_file_place *place, const mv_file_access *access) {
    mv_open_file *stored = access->file->stored;
    mv_file_use use = {MV_READ_OF_SIZE, stored->path, .id = stored->id};
    if (access->kind == MV_SETS_SIZE) {
        use = (mv_file_use){MV_TRUNCATION, stored->path, .id = stored->id, .from = access->size, .to = INT64_MAX};
    } else if (access->kind != MV_READS_SIZE) {
        use.kind = access->kind == MV_READS_BYTES ? MV_READ : MV_WRITE;
        use.extends = access->kind == MV_RAISES_SIZE ||
                      (access->kind == MV_WRITES_BYTES && access->runs.high > mv_common_file_size(stored));
        mv_use_runs(place, &use, &access->runs);
        return;
    }
    mv_use_contents(place, &use);
}

static void begin_use(mv_file_access *access) {
    const mv_file *file = access->file;
    const handle *own = file->note;
    if (!is_watched(file) || (access->data && access->runs.combs.count == 0))
        return;
    mv_mpi_use *use = access->note = MV_NEW(mv_mpi_use);
    *use = (mv_mpi_use){own->opening,
                        own,
                        file->assumes_posix ? NULL : own->sequence,
                        .is_blocking = access->is_blocking,
                        .is_atomic = access->is_atomic,
                        .is_for_all = access->kind >= MV_SETS_SIZE,
                        .changes_nothing = changes_nothing(access)};
    const mv_file_place *place = mv_file_place_of_call(access->origin, use);
    use->completed = access->is_blocking ? place : NULL;
    tell(place, access);
}

static void end_use(mv_file_access *access) {
    mv_mpi_use *use = access->note;
    if (use && !use->completed)
        use->completed = mv_file_place_of_call(NULL, NULL);
}

const mv_observer mv_file_use_observer = {
    .file_meeting = end_sequence, .file_met = begin_sequence, .file_accessing = begin_use, .file_accessed = end_use};
