/* The first member opens the file for all, so that a file costs one descriptor. */
#include "io/opening.h"

#include "base/text.h"
#include "coll/algorithms.h"
#include "io/known_libraries.h"
#include "io/pointers.h"
#include "io/sizes.h"
#include "mpi_model/failure.h"
#include "mpi_model/observer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct foundation {
    mv_context *context;
    mv_common_file *common;
} foundation;

/* ROMIO takes the name of a file system in front of a path. */
static const char *without_prefix(const char *name) {
    static const char *const prefixes[] = {
        "ufs:", "nfs:", "xfs:", "pvfs2:", "gpfs:", "panfs:", "lustre:", "daos:", "ime:", "quobyte:"};
    for (size_t i = 0; i < MV_COUNT_OF(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return name + strlen(prefixes[i]);
    return name;
}

static char *absolute(const char *path) {
    char *folder = mv_alloc(PATH_MAX);
    char *whole =
        *path && *path != '/' && getcwd(folder, PATH_MAX) ? mv_format("%s/%s", folder, path) : mv_copy_text(path);
    mv_free(folder);
    return whole;
}

static void find_foundation(mv_plan *plan, void *found) {
    mv_meeting *meeting = mv_plan_meeting(plan);
    if (!meeting->shared) {
        mv_group *group = mv_comm_group(mv_plan_comm(plan));
        foundation made = {mv_context_new(mv_group_retain(group), NULL),
                           mv_alloc_zeroed(offsetof(mv_common_file, entries[group->size]))};
        made.common->references = group->size;
        meeting->shared = mv_copy(&made, sizeof made);
    }
    *(foundation *)found = *(foundation *)meeting->shared;
}

/* The first step runs as the plan starts, or never. */
static mv_file *join(mv_call *call, mv_comm *parent, int amode) {
    foundation found;
    mv_plan *plan = mv_plan_new(call, parent, MV_FN_FILE_OPEN);
    mv_terms_require_number(mv_plan_terms(plan), "amode", amode);
    mv_plan_run(plan, find_foundation, &found);
    mv_add_exchange(plan, 0);
    if (mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING}) != MPI_SUCCESS)
        return NULL;
    mv_datatype *byte = mv_datatype_builtin(MPI_BYTE);
    mv_file *file = MV_NEW(mv_file);
    *file = (mv_file){.object = {.references = 1, .origin = call->origin},
                      .comm = mv_comm_new(found.context, 0, parent->rank, parent->errhandler),
                      .errhandler = mv_default_file_errhandler(call->rank),
                      .common = found.common,
                      .hints = mv_info_new(NULL),
                      .amode = amode,
                      .assumes_posix = mv_code_assumes_posix(call->origin.site),
                      .view = mv_view_new(0, byte, byte, MV_NATIVE)};
    mv_object_retain(&file->errhandler->object);
    return file;
}

/* A file that is only written is read too, for the gaps between runs, if its mode allows that. */
static mv_open_file *open_stored(const char *name, int amode) {
    int flags =
        (amode & MPI_MODE_CREATE ? O_CREAT : 0) | (amode & MPI_MODE_CREATE && amode & MPI_MODE_EXCL ? O_EXCL : 0);
    mv_open_file *stored = mv_common_file_open(name, flags | (amode & MPI_MODE_RDONLY ? O_RDONLY : O_RDWR));
    return stored || errno != EACCES || !(amode & MPI_MODE_WRONLY) ? stored
                                                                   : mv_common_file_open(name, flags | O_WRONLY);
}

static void open_for_all(mv_file *file, const char *name) {
    mv_common_file *common = file->common;
    file->stored = common->stored = open_stored(name, file->amode);
    common->outcome = common->stored ? 0 : errno;
    common->path = mv_copy_text(file->path);
    common->amode = file->amode;
    common->origin = file->object.origin;
}

/* Its name may be another for the same file. */
static void open_as_other(mv_file *file, const char *name) {
    mv_common_file *common = file->common;
    common->has_other_amode |= file->amode != common->amode;
    if (strcmp(file->path, common->path) == 0) {
        file->stored = common->stored;
        return;
    }
    file->stored = open_stored(name, file->amode & ~MPI_MODE_CREATE);
    if (!file->stored) {
        common->refusal = errno;
    } else if (mv_common_files_are_one(file->stored, common->stored)) {
        mv_common_file_close(file->stored);
        file->stored = common->stored;
    }
}

/* What the first member has done or found so far, the others know after this. */
static bool meet(mv_call *call, mv_file *file) {
    mv_plan *plan = mv_plan_new(call, file->comm, MV_FN_FILE_OPEN);
    mv_add_exchange(plan, 0);
    return mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING}) == MPI_SUCCESS;
}

static bool open_together(mv_call *call, mv_file *file, const char *name) {
    mv_common_file *common = file->common;
    if (file->comm->rank == 0)
        open_for_all(file, name);
    if (!meet(call, file))
        return false;
    if (!common->stored)
        return !mv_fail_on_file(call, "open", name, common->outcome);
    if (file->comm->rank != 0)
        open_as_other(file, name);
    MV_NOTIFY(file_met, file, MV_FN_FILE_OPEN);
    if (file->comm->rank == 0 && file->amode & MPI_MODE_APPEND)
        mv_shared_pointer_of(file)->offset = mv_file_size(file);
    for (int member = 0; file->comm->rank == 0 && member < file->comm->context->member_count; member++)
        common->entries[member] = file->amode & MPI_MODE_APPEND ? mv_shared_pointer_of(file)->offset : 0;
    if (!meet(call, file))
        return false;
    file->position = common->entries[file->comm->rank];
    if (common->has_other_amode)
        return MV_REJECT(call, MPI_ERR_NOT_SAME, "amode differs between the ranks");
    return !common->refusal || !mv_fail_on_file(call, "open on every rank", name, common->refusal);
}

/* A revocation of the parent may keep some member from coming this far. */
mv_file *mv_file_open(mv_call *call, mv_comm *parent, const char *name, int amode) {
    mv_file *file = join(call, parent, amode);
    if (!file)
        return NULL;
    file->path = absolute(without_prefix(name));
    mv_reliance_begin(file->comm, parent);
    bool is_open = open_together(call, file, without_prefix(name));
    mv_reliance_end(file->comm);
    if (!is_open)
        mv_file_release(file);
    return is_open ? file : NULL;
}

static int remove_name(mv_file *file, const void *unused) {
    (void)unused;
    return unlink(file->path) == 0 || errno == ENOENT ? 0 : errno;
}

static int close_and_delete(mv_call *call, mv_file *file) {
    mv_plan *plan = mv_file_plan(call, file, MV_FN_FILE_CLOSE, MV_ALWAYS_WAITS);
    int error = mv_file_meet_around(call, file, plan, remove_name, NULL);
    return error || !file->common->outcome ? error : mv_fail_on_file(call, "delete", file->path, file->common->outcome);
}

int mv_file_close(mv_call *call, mv_file *file) {
    int error = file->amode & MPI_MODE_DELETE_ON_CLOSE
                    ? close_and_delete(call, file)
                    : mv_file_meet(call, file, mv_file_plan(call, file, MV_FN_FILE_CLOSE, MV_MAY_WAIT));
    mv_handles_remove(&call->rank->handles, &file->object);
    mv_file_release(file);
    return error;
}

int mv_file_sync(mv_call *call, mv_file *file) {
    long result = file->common->is_dirty ? mv_common_file_sync(file->stored) : 0;
    file->has_written = file->common->is_dirty = false;
    int error = mv_file_meet(call, file, mv_file_plan(call, file, MV_FN_FILE_SYNC, MV_NEVER_WAITS));
    return error || result == 0 ? error : mv_fail_on_file(call, "sync", file->path, (int)-result);
}

int mv_file_delete(mv_call *call, const char *name) {
    return unlink(without_prefix(name)) == 0 ? MPI_SUCCESS : mv_fail_on_file(call, "delete", name, errno);
}
