#include "host/files/saved_layer.h"

#include "base/folders.h"
#include "base/kernel.h"
#include "base/map.h"
#include "base/text.h"
#include "host/layer/layer.h"

#include <fcntl.h>
#include <string.h>

#define STORE "/snapshots"

typedef struct entry {
    char *path;  /* NULL for a file with no name */
    char *link;  /* what a link says; or what leads to a file's inode */
    char *bytes; /* where a file's are kept */
    struct stat status;
} entry;

struct mv_saved_layer {
    MV_ARRAY(entry) entries; /* each folder before what it holds */
};

typedef struct descent {
    mv_saved_layer *saved;
    const char *path;
} descent;

static char *new_name_in_store(void) {
    static long names;
    return mv_format("%s" STORE "/%ld", mv_layer.root, ++names);
}

static void copy_file(const char *source, const char *target, off_t bytes) {
    long from = mv_layer_must(MV_KERNEL(open, source, O_RDONLY | O_CLOEXEC));
    long to = mv_layer_must(MV_KERNEL(open, target, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
    mv_layer_must(mv_copy_bytes((int)from, (int)to, bytes));
    mv_layer_must(MV_KERNEL(ftruncate, to, bytes));
    MV_KERNEL(close, from);
    MV_KERNEL(close, to);
}

static void restore_attributes(const char *path, const struct stat *status) {
    MV_KERNEL(chmod, path, status->st_mode & ALLPERMS);
    MV_KERNEL(utimensat, AT_FDCWD, path, ((struct timespec[]){status->st_atim, status->st_mtim}));
}

static void save_bytes(entry *file) {
    file->bytes = new_name_in_store();
    MV_KERNEL(chmod, file->link, S_IRUSR);
    copy_file(file->link, file->bytes, file->status.st_size);
    restore_attributes(file->link, &file->status);
}

static void save_entry(int folder, const struct dirent64 *found, void *context) {
    char text[MV_PATH_ROOM];
    const descent *here = context;
    entry next = {.path = mv_format("%s/%s", here->path, found->d_name)};
    if (strcmp(next.path + strlen(mv_layer.root), STORE) == 0)
        return;
    mv_layer_must(MV_KERNEL(lstat, next.path, &next.status));
    if (S_ISLNK(next.status.st_mode) && mv_read_link(next.path, text) > 0)
        next.link = mv_copy_text(text);
    else if (!S_ISDIR(next.status.st_mode))
        mv_layer_must(MV_KERNEL(link, next.path, next.link = new_name_in_store()));
    if (S_ISREG(next.status.st_mode))
        save_bytes(&next);
    MV_PUSH(here->saved->entries, next);
    if (!S_ISDIR(next.status.st_mode))
        return;
    MV_KERNEL(chmod, next.path, S_IRWXU);
    mv_layer_must(mv_each_entry(folder, found->d_name, save_entry, &(descent){here->saved, next.path}));
    restore_attributes(next.path, &next.status);
}

mv_saved_layer *mv_save_layer(void) {
    char store[MV_PATH_ROOM];
    mv_saved_layer *saved = MV_NEW(mv_saved_layer);
    if (!mv_layer.is_made)
        return saved;
    MV_KERNEL(mkdir, mv_layer_path(store, STORE, ""), S_IRWXU);
    mv_layer_must(mv_each_entry(AT_FDCWD, mv_layer.root, save_entry, &(descent){saved, mv_layer.root}));
    return saved;
}

void mv_save_unnamed_file(mv_saved_layer *saved, int descriptor) {
    entry file = {.link = mv_format("/proc/self/fd/%d", descriptor)};
    mv_layer_must(MV_KERNEL(fstat, descriptor, &file.status));
    save_bytes(&file);
    MV_PUSH(saved->entries, file);
}

/* Returns the inode that it has now. */
static uint64_t restore_entry(const entry *next) {
    struct stat now = next->status;
    if (S_ISDIR(now.st_mode)) {
        MV_KERNEL(mkdir, next->path, S_IRWXU);
        mv_layer_must(MV_KERNEL(stat, next->path, &now));
    } else if (next->path) {
        mv_layer_must(S_ISLNK(now.st_mode) ? MV_KERNEL(symlink, next->link, next->path)
                                           : MV_KERNEL(link, next->link, next->path));
    }
    if (next->bytes) {
        MV_KERNEL(chmod, next->link, S_IWUSR);
        copy_file(next->bytes, next->link, now.st_size);
    }
    return now.st_ino;
}

/* An inode that was gone by the time of the snapshot may be a folder's now. */
static void renumber_journal(const mv_map *inodes) {
    char path[MV_PATH_ROOM];
    long journal = mv_layer_must(MV_KERNEL(open, mv_layer_path(path, MV_JOURNAL, ""), O_RDWR | O_CLOEXEC));
    mv_change change;
    for (size_t at = 0; MV_KERNEL(pread64, journal, &change, sizeof change, at) == sizeof change;
         at += sizeof change + change.text_bytes) {
        change.inode = (uintptr_t)mv_map_get(inodes, change.inode);
        mv_layer_must(MV_KERNEL(pwrite64, journal, &change, sizeof change, at));
    }
    MV_KERNEL(close, journal);
}

/* A snapshot from before the first change has no entries, and gets an empty journal. */
static void empty_layer(bool needs_journal) {
    char path[MV_PATH_ROOM];
    mv_empty_folder(mv_layer_path(path, MV_TREE, ""));
    mv_empty_folder(mv_layer_path(path, MV_COPIES, ""));
    MV_KERNEL(unlink, mv_layer_path(path, MV_JOURNAL, ""));
    if (needs_journal)
        mv_layer_must(MV_KERNEL(mknod, path, S_IFREG | S_IRUSR | S_IWUSR));
}

void mv_restore_layer(const mv_saved_layer *saved) {
    char directory[MV_PATH_ROOM];
    const entry *first = saved->entries.items;
    mv_map inodes = {0};
    if (!mv_layer.is_made)
        return;
    bool has_directory = mv_real_path_of(AT_FDCWD, directory) > 0;
    empty_layer(saved->entries.count == 0);
    for (int i = 0; i < saved->entries.count; i++)
        mv_map_put(&inodes, first[i].status.st_ino, (void *)restore_entry(&first[i]));
    for (int i = saved->entries.count - 1; i >= 0; i--)
        if (!S_ISLNK(first[i].status.st_mode))
            restore_attributes(first[i].path ? first[i].path : first[i].link, &first[i].status);
    renumber_journal(&inodes);
    mv_map_clear(&inodes);
    if (has_directory)
        MV_KERNEL(chdir, directory);
}
