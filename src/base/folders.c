#include "base/folders.h"

#include "base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

long mv_each_entry(int from, const char *path, mv_entry_visitor *visit, void *context) {
    _Alignas(struct dirent64) char entries[2048];
    long folder = MV_KERNEL(openat, from, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), bytes;
    if (folder < 0)
        return folder;
    while ((bytes = MV_KERNEL(getdents64, folder, entries, sizeof entries)) > 0) {
        for (const char *at = entries; at < entries + bytes; at += ((const struct dirent64 *)at)->d_reclen) {
            const struct dirent64 *entry = (const struct dirent64 *)at;
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                visit((int)folder, entry, context);
        }
    }
    MV_KERNEL(close, folder);
    return bytes;
}

static void remove_entry(int folder, const struct dirent64 *entry, void *unused) {
    if (entry->d_type != DT_DIR && MV_KERNEL(unlinkat, folder, entry->d_name, 0) != -EISDIR)
        return;
    if (MV_KERNEL(unlinkat, folder, entry->d_name, AT_REMOVEDIR) == 0)
        return;
    MV_KERNEL(fchmodat, folder, entry->d_name, S_IRWXU);
    mv_each_entry(folder, entry->d_name, remove_entry, unused);
    MV_KERNEL(unlinkat, folder, entry->d_name, AT_REMOVEDIR);
}

long mv_empty_folder(const char *path) {
    MV_KERNEL(chmod, path, S_IRWXU);
    return mv_each_entry(AT_FDCWD, path, remove_entry, NULL);
}

void mv_remove_tree(const char *path) {
    mv_empty_folder(path);
    MV_KERNEL(rmdir, path);
}

/* copy_file_range would not go from one file system to another. */
long mv_copy_bytes(int from, int to, off_t bytes) {
    long sent = 1;
    off_t at = 0;
    while (sent > 0 && (at = MV_KERNEL(lseek, from, at, SEEK_DATA)) >= 0 && at < bytes) {
        off_t hole = MV_KERNEL(lseek, from, at, SEEK_HOLE), end = hole > at && hole < bytes ? hole : bytes;
        MV_KERNEL(lseek, to, at, SEEK_SET);
        while (at < end && (sent > 0 || sent == -EINTR))
            sent = MV_KERNEL(sendfile, to, from, &at, end - at);
    }
    return sent < 0 ? sent : at < 0 && at != -ENXIO ? at : 0;
}
