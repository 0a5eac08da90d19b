/* Beside the copy DEVICE-INODE lie two links: of-N, by the copy's own inode, names it; and DEVICE-INODE.hollow holds
 * the length and the path of the user's file. */
#include "host/layer/copies.h"

#include "base/folders.h"
#include "base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *name_of(mv_file_id id, const char *suffix, char *room) {
    snprintf(room, MV_PATH_ROOM, "%s" MV_COPIES "/%lu-%lu%s", mv_layer.root, id.device, id.inode, suffix);
    return room;
}

static char *name_by_inode(uint64_t inode, char *room) {
    snprintf(room, MV_PATH_ROOM, "%s" MV_COPIES "/of-%lu", mv_layer.root, inode);
    return room;
}

bool mv_has_copy(mv_file_id id, char *room) {
    return mv_layer.is_made && MV_KERNEL(access, name_of(id, "", room), F_OK) == 0;
}

/* The copy keeps its mode and its times. */
static long fill(const char *copy, const char *lower, off_t bytes) {
    struct stat status;
    long from = MV_KERNEL(open, lower, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return from;
    mv_layer_must(MV_KERNEL(stat, copy, &status));
    MV_KERNEL(chmod, copy, S_IWUSR);
    long to = mv_layer_must(MV_KERNEL(open, copy, O_WRONLY | O_CLOEXEC));
    long result = mv_copy_bytes((int)from, (int)to, bytes);
    MV_KERNEL(fchmod, to, status.st_mode & ALLPERMS);
    MV_KERNEL(utimensat, to, NULL, ((struct timespec[]){status.st_atim, status.st_mtim}));
    MV_KERNEL(close, to);
    MV_KERNEL(close, from);
    return mv_layer_must(result);
}

long mv_fill_copy(mv_file_id id, mv_need need, char *room) {
    char link[MV_PATH_ROOM], text[MV_PATH_ROOM], *lower;
    name_of(id, "", room);
    if (need == MV_NEEDS_LENGTH || mv_read_link(name_of(id, ".hollow", link), text) < 0)
        return 0;
    off_t bytes = strtol(text, &lower, 10);
    long result = need == MV_NEEDS_CONTENTS ? fill(room, lower, bytes) : 0;
    if (result == 0)
        MV_KERNEL(unlink, link);
    return result;
}

static void make_hollow_copy(const char *lower, const struct stat *status, const char *copy) {
    char link[MV_PATH_ROOM], text[MV_PATH_ROOM];
    struct stat own;
    long made = S_ISDIR(status->st_mode) ? MV_KERNEL(mkdir, copy, 0) : MV_KERNEL(mknod, copy, S_IFREG);
    if (made == -EEXIST) /* another process has been faster */
        return;
    mv_layer_must(made);
    if (S_ISREG(status->st_mode) && status->st_size > 0) {
        snprintf(text, sizeof text, "%ld%s", status->st_size, lower);
        mv_layer_must(MV_KERNEL(symlink, text, name_of(mv_id_of(status), ".hollow", link)));
        MV_KERNEL(chmod, copy, S_IWUSR);
        mv_layer_must(MV_KERNEL(truncate, copy, status->st_size));
    }
    MV_KERNEL(chmod, copy, status->st_mode & ALLPERMS);
    MV_KERNEL(utimensat, AT_FDCWD, copy, ((struct timespec[]){status->st_atim, status->st_mtim}));
    mv_layer_must(MV_KERNEL(stat, copy, &own));
    mv_layer_must(MV_KERNEL(symlink, strrchr(copy, '/') + 1, name_by_inode(own.st_ino, link)));
    mv_journal_add((mv_change){.kind = MV_COPIED, .mode = own.st_mode, .inode = own.st_ino, .size = status->st_size},
                   lower, "");
}

long mv_copy_up(const char *lower, const struct stat *status, mv_need need, char *room) {
    mv_layer_make();
    bool is_new = !mv_has_copy(mv_id_of(status), room);
    if (is_new)
        make_hollow_copy(lower, status, room);
    long result = mv_fill_copy(mv_id_of(status), need, room);
    if (is_new)
        mv_layer.client->copied(mv_id_of(status));
    return result;
}

void mv_status_of_lower(struct stat *status) {
    char copy[MV_PATH_ROOM];
    struct stat own;
    if (!mv_layer.is_made || MV_KERNEL(stat, name_of(mv_id_of(status), "", copy), &own) < 0)
        return;
    own.st_dev = status->st_dev;
    own.st_ino = status->st_ino;
    own.st_nlink = status->st_nlink;
    *status = own;
}

bool mv_status_of_open_file(struct stat *status) {
    char link[MV_PATH_ROOM], text[MV_PATH_ROOM], *rest;
    if (!mv_layer.is_made || !S_ISREG(status->st_mode))
        return false;
    if (status->st_dev != mv_layer.device || mv_read_link(name_by_inode(status->st_ino, link), text) < 0) {
        mv_status_of_lower(status);
        return false;
    }
    status->st_dev = strtoul(text, &rest, 10);
    status->st_ino = strtoul(rest + 1, NULL, 10);
    return true;
}
