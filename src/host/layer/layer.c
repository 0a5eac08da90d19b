#include "host/layer/layer.h"

#include "base/folders.h"
#include "base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

mv_layer_state mv_layer;

char *mv_layer_path(char *room, const char *part, const char *path) {
    stpcpy(stpcpy(stpcpy(room, mv_layer.root), part), path);
    return room;
}

long mv_layer_must(long result) {
    char what[MV_LONGEST_ROOT + 200];
    if (result >= 0)
        return result;
    int length = (int)(strstr(mv_layer.root, "/" MV_LAYERS_PREFIX) - mv_layer.root);
    snprintf(what, sizeof what, "changes to files that it cannot keep in %.*s (%s); TMPDIR names another folder",
             length, mv_layer.root, strerrordesc_np((int)-result));
    mv_layer.client->refuse(what);
}

long mv_needing_room(long result) {
    return result == -ENOSPC || result == -EDQUOT ? mv_layer_must(result) : result;
}

void mv_layer_make(void) {
    char path[MV_PATH_ROOM];
    struct stat status;
    if (mv_layer.is_made)
        return;
    mv_layer.client->changing();
    long mask = MV_KERNEL(umask, 0);
    *strrchr(mv_layer_path(path, "", ""), '/') = '\0';
    MV_KERNEL(mkdir, path, S_IRWXU);
    long result = MV_KERNEL(mkdir, mv_layer.root, S_IRWXU);
    if (result == -EEXIST) /* from a process with the same id, which was killed */
        result = mv_empty_folder(mv_layer.root);
    MV_KERNEL(mkdir, mv_layer_path(path, MV_TREE, ""), S_IRWXU);
    MV_KERNEL(mkdir, mv_layer_path(path, MV_COPIES, ""), S_IRWXU);
    MV_KERNEL(mknod, mv_layer_path(path, MV_JOURNAL, ""), S_IFREG | S_IRUSR | S_IWUSR);
    MV_KERNEL(umask, mask);
    mv_layer_must(result);
    mv_layer_must(MV_KERNEL(stat, mv_layer.root, &status));
    mv_layer.device = status.st_dev;
    mv_layer.is_made = true;
}

void mv_layer_clear(void) {
    if (mv_layer.is_made)
        mv_remove_tree(mv_layer.root);
    mv_layer.is_made = false;
}

bool mv_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

const char *mv_path_as_seen(const char *path) {
    const char *rest = mv_is_within(path, mv_layer.root) ? path + strlen(mv_layer.root) : "";
    if (!mv_is_within(rest, MV_TREE))
        return path;
    return rest[strlen(MV_TREE)] ? rest + strlen(MV_TREE) : "/";
}

long mv_read_link(const char *path, char *room) {
    long length = MV_KERNEL(readlink, path, room, MV_PATH_ROOM - 1);
    room[length < 0 ? 0 : length] = '\0';
    return length;
}

long mv_real_path_of(int descriptor, char *room) {
    char link[64];
    if (descriptor == AT_FDCWD)
        return MV_KERNEL(getcwd, room, MV_PATH_ROOM);
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    long length = mv_read_link(link, room);
    return length == -ENOENT ? -EBADF : length;
}

/* In one call, since several processes may append at once. */
void mv_journal_add(mv_change change, const char *path, const char *source) {
    char name[MV_PATH_ROOM];
    struct iovec parts[] = {
        {&change, sizeof change}, {(char *)path, strlen(path) + 1}, {(char *)source, strlen(source) + 1}};
    change.text_bytes = (uint32_t)(parts[1].iov_len + parts[2].iov_len);
    long journal = mv_layer_must(MV_KERNEL(open, mv_layer_path(name, MV_JOURNAL, ""), O_WRONLY | O_APPEND | O_CLOEXEC));
    long written = MV_KERNEL(writev, journal, parts, 3);
    MV_KERNEL(close, journal);
    if (mv_layer_must(written) < (long)(sizeof change + change.text_bytes))
        mv_layer_must(-ENOSPC);
}

void mv_layer_reach_out(const char *what) {
    char sentence[256];
    if (mv_layer.may_reach_out)
        return;
    snprintf(sentence, sizeof sentence, "%s in any execution but the first, since it cannot take that back", what);
    mv_layer.client->refuse(sentence);
}
