#include "host/files/common_files.h"

#include "host/files/copying.h"
#include "host/files/dispatch.h"
#include "host/files/transfers.h"
#include "host/layer/stack.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

mv_open_file *mv_common_file_open(const char *path, int flags) {
    int descriptor = open(path, flags | O_CLOEXEC, DEFFILEMODE);
    if (descriptor < 0)
        return NULL;
    mv_open_file *file = mv_open_file_at(descriptor);
    file->flags = flags;
    file->is_common = true;
    file->references++;
    close(descriptor);
    return file;
}

void mv_common_file_close(mv_open_file *file) {
    mv_open_file_free(file);
}

bool mv_common_file_is_readable(const mv_open_file *file) {
    return (file->flags & O_ACCMODE) != O_WRONLY;
}

static struct stat status_of(const mv_open_file *file) {
    struct stat status = {0};
    MV_KERNEL(fstat, file->parked, &status);
    return status;
}

static mv_file_id id_of(const mv_open_file *file) {
    struct stat status = status_of(file);
    return file->path ? file->id : mv_id_of(&status);
}

bool mv_common_files_are_one(const mv_open_file *a, const mv_open_file *b) {
    return mv_is_same_file(id_of(a), id_of(b));
}

static void prepare_reading(mv_open_file *file) {
    mv_count_use_of_file();
    mv_note_input(file);
}

static long make_copy(mv_system_call *call) {
    mv_layer.client = &mv_client_for_copies;
    mv_prepare_writing((mv_open_file *)call->arguments[0]);
    return 0;
}

static void prepare_writing(mv_open_file *file) {
    mv_count_use_of_file();
    if (file->is_pending)
        mv_on_layer_stack(make_copy, &(mv_system_call){.arguments = {(long)file}});
}

static long after_change(const mv_open_file *file, long result) {
    return file->path ? mv_needing_room(result) : result;
}

long mv_common_file_read(mv_open_file *file, char *bytes, long length, int64_t from) {
    prepare_reading(file);
    long done = 0;
    while (done < length) {
        long got = MV_KERNEL(pread64, file->parked, bytes + done, length - done, from + done);
        if (got <= 0 && got != -EINTR)
            return got < 0 ? got : done;
        done += got < 0 ? 0 : got;
    }
    return done;
}

long mv_common_file_write(mv_open_file *file, const char *bytes, long length, int64_t from) {
    prepare_writing(file);
    for (long done = 0; done < length;) {
        long put = after_change(file, MV_KERNEL(pwrite64, file->parked, bytes + done, length - done, from + done));
        if (put <= 0 && put != -EINTR)
            return put < 0 ? put : -EIO;
        done += put < 0 ? 0 : put;
    }
    return length;
}

int64_t mv_common_file_size(mv_open_file *file) {
    prepare_reading(file);
    return status_of(file).st_size;
}

long mv_common_file_resize(mv_open_file *file, int64_t size) {
    prepare_writing(file);
    return after_change(file, MV_KERNEL(ftruncate, file->parked, size));
}

/* The layer need not survive a crash, and a device may have nothing to sync. */
long mv_common_file_sync(const mv_open_file *file) {
    long result = *mv_layer.root ? 0 : MV_KERNEL(fsync, file->parked);
    return result == -EINVAL ? 0 : result;
}
