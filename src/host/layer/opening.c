#include "host/layer/opening.h"

#include "base/kernel.h"
#include "host/layer/copies.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* What the layer holds need not survive a crash, and may lie where there is no direct access. */
enum { FOR_DISKS = O_DIRECT | O_SYNC | O_DSYNC };

bool mv_only_reads(int flags) {
    return flags & O_PATH || ((flags & O_ACCMODE) == O_RDONLY && !(flags & (O_CREAT | O_TRUNC)));
}

static bool overwrites(int flags) {
    return flags & O_TRUNC || ((flags & O_ACCMODE) != O_RDONLY && !(flags & O_APPEND));
}

void mv_prepare_overwriting(int descriptor) {
    char copy[MV_PATH_ROOM];
    struct stat status;
    if (MV_KERNEL(fstat, descriptor, &status) < 0 || !S_ISREG(status.st_mode) || status.st_dev != mv_layer.device)
        return;
    mv_journal_add((mv_change){MV_MARKED, MV_OVERWRITTEN, .inode = status.st_ino}, "", "");
    if (mv_status_of_open_file(&status))
        mv_layer_must(mv_fill_copy(mv_id_of(&status), MV_NEEDS_CONTENTS, copy));
}

static void tell_of_truncation(const mv_found *found, off_t length) {
    mv_layer.client->use(
        &(mv_file_use){MV_TRUNCATION, found->path, .id = mv_id_of(&found->status), .from = length, .to = INT64_MAX});
}

static long open_in_layer(const char *place, int flags, const mv_found *found) {
    long descriptor = MV_KERNEL(open, place, flags & ~(FOR_DISKS | O_CREAT));
    if (descriptor >= 0 && overwrites(flags) && !(flags & O_PATH))
        mv_prepare_overwriting((int)descriptor);
    if (descriptor >= 0 && flags & O_TRUNC && !(flags & O_PATH))
        tell_of_truncation(found, 0);
    return descriptor;
}

static long create(mv_found *found, int flags, mode_t mode) {
    char place[MV_PATH_ROOM];
    long result = found->ends_in_slash ? -EISDIR : mv_make_way(found, place);
    if (result < 0 || (result = mv_needing_room(MV_KERNEL(open, place, flags & ~FOR_DISKS, mode))) < 0)
        return result;
    mv_note_creation(found, place, overwrites(flags) ? MV_OVERWRITTEN : 0);
    if (flags & O_TRUNC)
        tell_of_truncation(found, 0);
    return result;
}

static mv_need need_of(int flags) {
    bool only_appends = (flags & (O_ACCMODE | O_APPEND)) == (O_WRONLY | O_APPEND);
    return flags & O_TRUNC ? MV_NEEDS_NOTHING : only_appends ? MV_NEEDS_LENGTH : MV_NEEDS_CONTENTS;
}

static long open_lower(mv_path path, int flags, bool may_put_off, mv_opened *opened) {
    char copy[MV_PATH_ROOM];
    const mv_found *found = &opened->found;
    bool has_copy = mv_has_copy(mv_id_of(&found->status), copy), writes = !mv_only_reads(flags & ~O_CREAT);
    long result = writes ? MV_KERNEL(access, has_copy ? copy : found->lower, W_OK) : 0;
    if (result < 0 || flags & O_DIRECTORY)
        return result < 0 ? result : -ENOTDIR;
    opened->is_pending = may_put_off && !has_copy && (flags & (O_ACCMODE | O_TRUNC | O_PATH)) == O_RDWR;
    opened->is_lower = opened->is_pending || (!has_copy && !writes);
    if (!opened->is_pending && need_of(flags) == MV_NEEDS_CONTENTS && (flags & O_ACCMODE) != O_WRONLY) {
        mv_layer.client->input(MV_ON_CONTENTS, found->is_in_tree ? AT_FDCWD : path.folder,
                               found->is_in_tree ? found->lower : path.text);
    }
    if (opened->is_lower)
        return MV_KERNEL(open, found->lower, flags & ~(O_ACCMODE | O_CREAT));
    result = mv_copy_up(found->lower, &found->status, need_of(flags), copy);
    return result < 0 ? result : open_in_layer(copy, flags, found);
}

static long open_special(const mv_found *found, int flags) {
    char place[MV_PATH_ROOM];
    mode_t mode = found->status.st_mode;
    if (*found->lower && S_ISFIFO(mode) && !(flags & O_PATH))
        mv_layer_reach_out("the use of a FIFO");
    if (S_ISBLK(mode) && !mv_only_reads(flags))
        mv_layer.client->refuse("a program that writes to a disk as a device");
    if (!S_ISDIR(mode))
        return MV_KERNEL(open, mv_place_of(found, place), flags & ~O_CREAT);
    return flags & O_CREAT ? -EISDIR : MV_KERNEL(open, mv_place_of_folder(found, place), flags);
}

static long open_unnamed(const mv_found *folder, int flags, mode_t mode) {
    char place[MV_PATH_ROOM];
    long result = S_ISDIR(folder->status.st_mode) ? MV_KERNEL(access, mv_place_of(folder, place), W_OK) : -ENOTDIR;
    if (result < 0)
        return result;
    mv_layer_make();
    return mv_needing_room(MV_KERNEL(open, mv_layer.root, flags & ~FOR_DISKS, mode));
}

int mv_stream_named(const char *path) {
    static const char *const names[] = {"/dev/stdout", "/dev/stderr",     "/dev/fd/1",
                                        "/dev/fd/2",   "/proc/self/fd/1", "/proc/self/fd/2"};
    for (size_t i = 0; path && i < sizeof names / sizeof *names; i++)
        if (strcmp(path, names[i]) == 0)
            return STDOUT_FILENO + (int)(i % 2);
    return -1;
}

/* A link in /proc may lead to an open file of the layer. */
static long open_foreign(const mv_found *found, int flags, mode_t mode) {
    char place[MV_PATH_ROOM];
    struct stat status;
    long link = mv_layer.is_made && !(flags & O_PATH) ? MV_KERNEL(open, found->path, O_PATH | O_CLOEXEC) : -1;
    if (link >= 0 && mv_real_path_of((int)link, place) > 0 && mv_is_within(place, mv_layer.root)) {
        if (overwrites(flags))
            mv_prepare_overwriting((int)link);
        else if (MV_KERNEL(fstat, link, &status) == 0 && mv_status_of_open_file(&status))
            mv_layer_must(mv_fill_copy(mv_id_of(&status), need_of(flags), place));
    }
    MV_KERNEL(close, link);
    return MV_KERNEL(open, found->path, flags, mode);
}

long mv_open(mv_path path, int flags, mode_t mode, bool may_put_off, mv_opened *opened) {
    char place[MV_PATH_ROOM];
    mv_found *found = &opened->found;
    bool creates = flags & O_CREAT && !(flags & O_PATH), insists = creates && flags & O_EXCL;
    opened->is_lower = opened->is_pending = false;
    long result =
        mv_resolve(path, !insists && !(flags & O_NOFOLLOW), creates && !insists ? MV_CREATION : MV_LOOKUP, found);
    if (result < 0 || found->is_foreign)
        return result < 0 ? result : open_foreign(found, flags, mode);
    if (creates && !found->exists)
        return create(found, flags, mode);
    mv_tell_of_name(creates && !insists ? MV_CREATION : MV_LOOKUP, found);
    if (!found->exists || insists)
        return insists ? -EEXIST : -ENOENT;
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return open_unnamed(found, flags, mode);
    if (!S_ISREG(found->status.st_mode))
        return open_special(found, flags);
    return *found->lower ? open_lower(path, flags, may_put_off, opened)
                         : open_in_layer(mv_place_of(found, place), flags, found);
}

long mv_truncate(mv_path path, off_t length) {
    mv_opened opened;
    long descriptor = mv_open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC | (length ? 0 : O_TRUNC), 0, false, &opened);
    if (descriptor < 0)
        return descriptor;
    long result = mv_needing_room(MV_KERNEL(ftruncate, descriptor, length));
    MV_KERNEL(close, descriptor);
    if (result == 0 && length > 0)
        tell_of_truncation(&opened.found, length);
    return result;
}
