#include "io/file.h"

#include "coll/algorithms.h"
#include "io/protocol.h"
#include "mpi_model/observer.h"

#include <errno.h>
#include <string.h>

mv_errhandler mv_unset_file_errhandler = {.object.handle = MPI_ERRORS_RETURN};

mv_errhandler *mv_default_file_errhandler(const mv_rank *rank) {
    return rank->file_errhandler ? rank->file_errhandler : &mv_unset_file_errhandler;
}

static void release_common(mv_common_file *common) {
    if (--common->references > 0)
        return;
    if (common->stored)
        mv_common_file_close(common->stored);
    for (uint32_t i = 0; i < common->pointers.capacity; i++)
        mv_free(common->pointers.slots[i].value);
    mv_map_clear(&common->pointers);
    mv_free(common->path);
    mv_free(common);
}

void mv_file_release(mv_file *file) {
    if (!mv_object_release(&file->object))
        return;
    if (file->stored && file->stored != file->common->stored)
        mv_common_file_close(file->stored);
    release_common(file->common);
    mv_comm_free(file->comm);
    mv_errhandler_release(file->errhandler);
    mv_view_clear(&file->view);
    mv_info_free(file->hints);
    mv_free(file->path);
    mv_free(file);
}

static int class_of(int number) {
    switch (number) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return MPI_ERR_BAD_FILE;
    default:
        return MPI_ERR_IO;
    }
}

int mv_fail_on_file(mv_call *call, const char *deed, const char *path, int number) {
    return mv_fail(call, class_of(number), "cannot %s %s: %s", deed, path, strerrordesc_np(number));
}

mv_plan *mv_file_plan(mv_call *call, mv_file *file, mv_function family, mv_waiting waiting) {
    MV_NOTIFY(file_meeting, file, family);
    mv_plan *plan = mv_plan_new(call, file->comm, family);
    if (waiting == MV_ALWAYS_WAITS ||
        (waiting == MV_MAY_WAIT && (mv_the_driver.io->collectives_wait || file->assumes_posix)))
        mv_add_exchange(plan, 0);
    return plan;
}

int mv_file_meet(mv_call *call, mv_file *file, mv_plan *plan) {
    mv_function family = mv_plan_family(plan);
    int error = mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING});
    MV_NOTIFY(file_met, file, family);
    return error;
}

int mv_file_meet_around(mv_call *call, mv_file *file, mv_plan *plan, int (*deed)(mv_file *, const void *),
                        const void *argument) {
    mv_function family = mv_plan_family(plan);
    int error = mv_file_meet(call, file, plan);
    if (error)
        return error;
    if (file->comm->rank == 0)
        file->common->outcome = deed(file, argument);
    plan = mv_plan_new(call, file->comm, family);
    mv_add_exchange(plan, 0);
    return mv_plan_launch(call, plan, (mv_launch){.form = MV_BLOCKING});
}

/* A loop may ask several things in turn, so the one to wait for changes ever more rarely, as in Brent's search for a
 * cycle. */
long mv_file_note_look(mv_file *file, uint64_t key) {
    enum { CALLS_OF_A_ROUND = 2 }; /* this one, and a seek */
    if (mv_self->changes - file->looks.changes > CALLS_OF_A_ROUND)
        file->looks.count = 0;
    long count = ++file->looks.count;
    if (count > 1 && key == file->looks.key) {
        mv_the_driver.io->give_way(++file->looks.repeats);
        return file->looks.repeats;
    }
    if ((count & (count - 1)) == 0) {
        file->looks.key = key;
        file->looks.repeats = 0;
    }
    return 0;
}

void mv_file_end_look(mv_file *file) {
    file->looks.changes = mv_self->changes;
}
