#include "host/layer/attributes.h"

#include "base/kernel.h"
#include "host/layer/copies.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static bool is_open_file(mv_path path, int flags) {
    return !path.text || (!*path.text && flags & AT_EMPTY_PATH);
}

static long status_of_open_file(int descriptor, struct stat *status) {
    mv_found found;
    long result = MV_KERNEL(newfstatat, descriptor, "", status, AT_EMPTY_PATH);
    if (result < 0 || !mv_layer.is_made)
        return result;
    if (!S_ISDIR(status->st_mode)) {
        mv_status_of_open_file(status);
    } else if (mv_look_up_path(descriptor, ".", true, &found) == 0 && *found.lower && !found.is_foreign) {
        *status = found.status;
        mv_status_of_lower(status);
    }
    return 0;
}

long mv_status(mv_path path, int flags, struct stat *status) {
    mv_found found;
    if (is_open_file(path, flags))
        return status_of_open_file(path.folder, status);
    long result = mv_find(path, !(flags & AT_SYMLINK_NOFOLLOW), MV_PROBE_OF_NAME, &found);
    if (result < 0 || found.is_foreign)
        return result < 0 ? result : MV_KERNEL(newfstatat, AT_FDCWD, found.path, status, flags);
    *status = found.status;
    if (*found.lower)
        mv_status_of_lower(status);
    return 0;
}

static struct statx_timestamp stamp_of(struct timespec time) {
    return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = (uint32_t)time.tv_nsec};
}

long mv_extended_status(mv_path path, int flags, struct statx *status) {
    struct stat basic;
    long result = mv_status(path, flags & (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH), &basic);
    if (result < 0)
        return result;
    *status = (struct statx){.stx_mask = STATX_BASIC_STATS,
                             .stx_blksize = (uint32_t)basic.st_blksize,
                             .stx_nlink = (uint32_t)basic.st_nlink,
                             .stx_uid = basic.st_uid,
                             .stx_gid = basic.st_gid,
                             .stx_mode = (uint16_t)basic.st_mode,
                             .stx_ino = basic.st_ino,
                             .stx_size = (uint64_t)basic.st_size,
                             .stx_blocks = (uint64_t)basic.st_blocks,
                             .stx_atime = stamp_of(basic.st_atim),
                             .stx_ctime = stamp_of(basic.st_ctim),
                             .stx_mtime = stamp_of(basic.st_mtim),
                             .stx_rdev_major = major(basic.st_rdev),
                             .stx_rdev_minor = minor(basic.st_rdev),
                             .stx_dev_major = major(basic.st_dev),
                             .stx_dev_minor = minor(basic.st_dev)};
    return 0;
}

long mv_access(mv_path path, int mode, int flags) {
    char room[MV_PATH_ROOM];
    mv_found found;
    if (is_open_file(path, flags))
        return MV_KERNEL(faccessat2, path.folder, path.text, mode, flags);
    long result = mv_find(path, !(flags & AT_SYMLINK_NOFOLLOW), MV_PROBE_OF_NAME, &found);
    if (result < 0 || (!found.is_foreign && S_ISLNK(found.status.st_mode)))
        return result;
    bool has_copy = !found.is_foreign && *found.lower && mv_has_copy(mv_id_of(&found.status), room);
    return MV_KERNEL(access, has_copy ? room : mv_place_of(&found, room), mode);
}

/* An open file is found by its link in /proc, unless it is one of the user's, whose name there may be out of date. */
static long find_open_file(int descriptor, mv_found *found) {
    char real[MV_PATH_ROOM];
    long result = MV_KERNEL(newfstatat, descriptor, "", &found->status, AT_EMPTY_PATH);
    if (result < 0 || (S_ISDIR(found->status.st_mode) && mv_look_up_path(descriptor, ".", true, found) == 0))
        return result;
    MV_KERNEL(newfstatat, descriptor, "", &found->status, AT_EMPTY_PATH);
    if ((result = mv_real_path_of(descriptor, real)) < 0 || strlen(real) >= PATH_MAX)
        return result < 0 ? result : -ENAMETOOLONG;
    found->is_foreign = *real != '/' || found->status.st_nlink == 0 || mv_is_within(real, mv_layer.root);
    strcpy(found->lower, real);
    snprintf(found->path, sizeof found->path, "/proc/self/fd/%d", descriptor);
    return 0;
}

typedef struct change {
    unsigned mark;
    bool needs_owner;
    char room[MV_PATH_ROOM];
    const char *place; /* to make it; NULL if it has no effect that the layer keeps */
} change;

static long find_place(mv_path path, int flags, change *wanted) {
    mv_found found;
    struct stat own;
    long result = is_open_file(path, flags) ? find_open_file(path.folder, &found)
                                            : mv_find(path, !(flags & AT_SYMLINK_NOFOLLOW), MV_LOOKUP, &found);
    if (result < 0)
        return result;
    if (!found.is_foreign && !is_open_file(path, flags))
        mv_layer.client->use(&(mv_file_use){MV_LOOKUP, found.path, .sets_status = true, .is_glimpse = true});
    if (found.is_foreign || !*found.lower) {
        if (!found.is_foreign && S_ISLNK(found.status.st_mode))
            return 0;
        wanted->place = found.is_foreign ? strcpy(wanted->room, found.path) : mv_place_of(&found, wanted->room);
    } else if (!S_ISREG(found.status.st_mode) && !S_ISDIR(found.status.st_mode)) {
        return 0;
    } else if (geteuid() != 0 && geteuid() != found.status.st_uid &&
               (wanted->needs_owner || MV_KERNEL(access, found.lower, W_OK) < 0)) {
        return -EPERM;
    } else {
        mv_copy_up(found.lower, &found.status, MV_NEEDS_LENGTH, wanted->room);
        wanted->place = wanted->room;
    }
    if (mv_layer.is_made && MV_KERNEL(stat, wanted->place, &own) == 0 && own.st_dev == mv_layer.device)
        mv_journal_add((mv_change){MV_MARKED, wanted->mark, .inode = own.st_ino}, "", "");
    return 0;
}

long mv_set_mode(mv_path path, int flags, mode_t mode) {
    change wanted = {.mark = MV_MODE_SET, .needs_owner = true};
    long result = find_place(path, flags, &wanted);
    return wanted.place ? MV_KERNEL(chmod, wanted.place, mode) : result;
}

long mv_set_owner(mv_path path, int flags, uid_t user, gid_t group) {
    change wanted = {.mark = MV_OWNER_SET, .needs_owner = true};
    long result = find_place(path, flags, &wanted);
    return wanted.place ? MV_KERNEL(chown, wanted.place, user, group) : result;
}

long mv_set_times(mv_path path, int flags, const struct timespec *times) {
    change wanted = {.mark = MV_TIMES_SET, .needs_owner = times != NULL};
    long result = find_place(path, flags, &wanted);
    return wanted.place ? MV_KERNEL(utimensat, AT_FDCWD, wanted.place, times) : result;
}
