#include "host/layer/listing.h"

#include "base/folders.h"
#include "base/hash.h"
#include "base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { FIRST_ROOM = 1 << 16, LAST_POSITION = 0x7ffffff0 }; /* which every file system lets a folder seek to */

/* The folder that was read last, as records of getdents64. A d_off is the position after its entry. */
static _Thread_local struct {
    mv_file_id id;
    char *records;
    size_t bytes, room, count;
} latest;

static void add(const char *name, uint64_t inode, unsigned char type) {
    size_t length = strlen(name), bytes = (offsetof(struct dirent64, d_name) + length + 8) / 8 * 8;
    /* Room is left for an index of the records. */
    if (latest.bytes + bytes + (latest.count + 1) * sizeof(void *) > latest.room) {
        size_t room = latest.room ? 2 * latest.room : FIRST_ROOM;
        latest.records = (char *)mv_layer_must(
            latest.room ? MV_KERNEL(mremap, latest.records, latest.room, room, MREMAP_MAYMOVE)
                        : mv_kernel(SYS_mmap, 0, (long)room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0));
        latest.room = room;
    }
    struct dirent64 *record = memset(latest.records + latest.bytes, 0, bytes);
    record->d_ino = inode;
    record->d_off = 1 + (off_t)(mv_hash_bytes(0, name, length) % LAST_POSITION);
    record->d_reclen = (unsigned short)bytes;
    record->d_type = type;
    memcpy((char *)record + offsetof(struct dirent64, d_name), name, length);
    latest.bytes += bytes;
    latest.count++;
}

typedef struct merger {
    const mv_found *folder;
    long upper; /* negative if the tree has no such folder */
    void (*add)(const char *name, uint64_t inode, unsigned char type);
    size_t count;
} merger;

static void add_lower(int folder, const struct dirent64 *entry, void *context) {
    merger *merging = context;
    struct stat status;
    (void)folder;
    if (strncmp(entry->d_name, MV_LAYERS_PREFIX, strlen(MV_LAYERS_PREFIX)) == 0 ||
        (merging->upper >= 0 &&
         MV_KERNEL(newfstatat, merging->upper, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0))
        return;
    merging->count++;
    if (merging->add)
        merging->add(entry->d_name, entry->d_ino, entry->d_type);
}

static void add_upper(int folder, const struct dirent64 *entry, void *context) {
    merger *merging = context;
    mv_found found = {.exists = true, .status = {.st_ino = entry->d_ino, .st_mode = S_IFREG}};
    if (strcmp(entry->d_name, MV_LOWER_LINK) == 0 ||
        (entry->d_type != DT_REG && mv_look_up_path(folder, entry->d_name, false, &found) < 0) || !found.exists)
        return;
    merging->count++;
    if (merging->add)
        merging->add(entry->d_name, found.status.st_ino, IFTODT(found.status.st_mode));
}

static long merge(merger *merging) {
    char path[MV_PATH_ROOM];
    const mv_found *folder = merging->folder;
    mv_layer_path(path, MV_TREE, folder->path);
    merging->upper = folder->is_in_tree ? MV_KERNEL(open, path, O_PATH | O_CLOEXEC) : -1;
    long result = *folder->lower ? mv_each_entry(AT_FDCWD, folder->lower, add_lower, merging) : 0;
    if (merging->upper < 0)
        return result;
    MV_KERNEL(close, merging->upper);
    return result < 0 ? result : mv_each_entry(AT_FDCWD, path, add_upper, merging);
}

bool mv_is_empty_folder(const mv_found *folder) {
    merger merging = {.folder = folder};
    return merge(&merging) == 0 && merging.count == 0;
}

static int by_position(const void *a, const void *b) {
    const struct dirent64 *first = *(const struct dirent64 *const *)a, *second = *(const struct dirent64 *const *)b;
    return first->d_off != second->d_off ? (first->d_off > second->d_off) - (first->d_off < second->d_off)
                                         : strcmp(first->d_name, second->d_name);
}

static const struct dirent64 **sorted_records(void) {
    return (const struct dirent64 **)(latest.records + latest.bytes);
}

static long read_folder(const mv_found *folder) {
    latest.id = (mv_file_id){0};
    latest.bytes = latest.count = 0;
    add(".", folder->status.st_ino, DT_DIR);
    add("..", folder->status.st_ino, DT_DIR);
    long result = merge(&(merger){.folder = folder, .add = add});
    const struct dirent64 **next = sorted_records();
    for (const char *at = latest.records; at < latest.records + latest.bytes; at += (*next++)->d_reclen)
        *next = (const struct dirent64 *)at;
    qsort(sorted_records(), latest.count, sizeof *next, by_position);
    if (result == 0)
        latest.id = mv_id_of(&folder->status);
    return result;
}

static size_t first_after(long position) {
    size_t first = 0;
    for (size_t end = latest.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (sorted_records()[middle]->d_off <= position)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Entries of one position go out together. */
static long hand_out(int descriptor, long position, char *buffer, size_t room) {
    const struct dirent64 **records = sorted_records();
    size_t filled = 0, whole = 0, next = first_after(position);
    for (; next < latest.count && filled + records[next]->d_reclen <= room; next++) {
        memcpy(buffer + filled, records[next], records[next]->d_reclen);
        filled += records[next]->d_reclen;
        if (next + 1 == latest.count || records[next + 1]->d_off != records[next]->d_off) {
            whole = filled;
            position = records[next]->d_off;
        }
    }
    MV_KERNEL(lseek, descriptor, position, SEEK_SET);
    return whole == 0 && next < latest.count ? -EINVAL : (long)whole;
}

long mv_list_folder(int descriptor, char *buffer, size_t room) {
    mv_found folder;
    long position = MV_KERNEL(lseek, descriptor, 0, SEEK_CUR);
    long result = position < 0 ? position : mv_look_up_path(descriptor, ".", true, &folder);
    if (result < 0 || !folder.exists)
        return result < 0 ? result : -ENOENT;
    if (folder.is_foreign)
        return MV_KERNEL(getdents64, descriptor, buffer, room);
    if (position == 0) {
        mv_layer.client->use(&(mv_file_use){.kind = MV_LISTING, .path = folder.path});
        if (*folder.lower)
            mv_layer.client->input(MV_ON_CONTENTS, AT_FDCWD, folder.lower);
    }
    if (position == 0 || !mv_is_same_file(latest.id, mv_id_of(&folder.status)))
        result = read_folder(&folder);
    return result < 0 ? result : hand_out(descriptor, position, buffer, room);
}
