#include "host/layer/lookup.h"

#include "base/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { MOST_LINKS = 40, AGAIN = 1 };

typedef struct walk {
    char whole[2 * PATH_MAX]; /* absolute */
    const char *rest;
    bool follows;
    int links;
} walk;

const char *mv_read_mark(const char *path, char *room) {
    return mv_read_link(path, room) > 0 && strncmp(room, MV_MARK, strlen(MV_MARK)) == 0 ? room + strlen(MV_MARK) : NULL;
}

const char *mv_place_of(const mv_found *found, char *room) {
    return found->is_foreign ? found->path : *found->lower ? found->lower : mv_layer_path(room, MV_TREE, found->path);
}

static bool append_name(char *path, const char *name, size_t length) {
    size_t at = strcmp(path, "/") == 0 ? 0 : strlen(path);
    if (at + length + 2 > PATH_MAX)
        return false;
    path[at] = '/';
    *(char *)mempcpy(path + at + 1, name, length) = '\0';
    return true;
}

bool mv_has_lower_entry(const mv_found *found) {
    char path[PATH_MAX];
    struct stat status;
    const char *name = strrchr(found->path, '/') + 1;
    return *found->folder && append_name(strcpy(path, found->folder), name, strlen(name)) &&
           MV_KERNEL(lstat, path, &status) == 0;
}

static long look_at_lower(mv_found *found) {
    long result = *found->lower ? MV_KERNEL(lstat, found->lower, &found->status) : -ENOENT;
    found->exists = result == 0;
    if (!found->exists)
        *found->lower = '\0';
    return result == -ENOENT ? 0 : result;
}

/* found->lower is the user's entry of that name so far, and found->status that of the tree's. */
static long look_at_upper(mv_found *found, char *upper) {
    char text[MV_PATH_ROOM];
    struct stat own = found->status;
    const char *mark = S_ISLNK(own.st_mode) ? mv_read_mark(upper, text) : NULL;
    if (mark) {
        strcpy(found->lower, mark);
        return look_at_lower(found);
    }
    if (S_ISDIR(own.st_mode) && (mark = mv_read_mark(strcat(upper, "/" MV_LOWER_LINK), text)))
        strcpy(found->lower, mark);
    if (!S_ISDIR(own.st_mode) || look_at_lower(found) < 0 || !found->exists || !S_ISDIR(found->status.st_mode)) {
        *found->lower = '\0';
        found->status = own;
    }
    found->exists = true;
    return 0;
}

static long descend(mv_found *found, const char *name, size_t length) {
    char upper[MV_PATH_ROOM + sizeof MV_LOWER_LINK];
    strcpy(found->folder, found->lower);
    if (!append_name(found->path, name, length) || (*found->lower && !append_name(found->lower, name, length)))
        return -ENAMETOOLONG;
    long result =
        found->is_in_tree ? MV_KERNEL(lstat, mv_layer_path(upper, MV_TREE, found->path), &found->status) : -ENOENT;
    found->is_in_tree = result == 0;
    return result == 0 ? look_at_upper(found, upper) : result == -ENOENT ? look_at_lower(found) : result;
}

/* The walk starts over with the first `kept` bytes of the path so far, then `middle`, and then what was left. */
static long restart(walk *way, const mv_found *found, size_t kept, const char *middle) {
    size_t length = strlen(middle), left = strlen(way->rest);
    if (kept + 1 + length + left >= sizeof way->whole)
        return -ENAMETOOLONG;
    memmove(way->whole + kept + 1 + length, way->rest, left + 1);
    memcpy(way->whole, found->path, kept);
    way->whole[kept] = '/';
    memcpy(way->whole + kept + 1, middle, length);
    return AGAIN;
}

static size_t length_of_parent(const mv_found *found) {
    return (size_t)(strrchr(found->path, '/') - found->path);
}

static long leave_to_kernel(const walk *way, mv_found *found) {
    if (strlen(found->path) + strlen(way->rest) >= sizeof found->path)
        return -ENAMETOOLONG;
    strcat(found->path, way->rest);
    found->is_foreign = found->exists = true;
    return 0;
}

/* Only the kernel can follow a link of /proc to what has no name. The standard streams are not private. */
static bool is_magic(const char *link, const char *target) {
    const char *number = strstr(link, "/fd/");
    return mv_is_within(link, "/proc") &&
           (strstr(target, ":[") || strstr(target, " (deleted)") || (number && strchr("012", number[4]) && !number[5]));
}

static long follow(walk *way, mv_found *found) {
    char place[MV_PATH_ROOM], text[MV_PATH_ROOM];
    long result = ++way->links > MOST_LINKS ? -ELOOP : mv_read_link(mv_place_of(found, place), text);
    if (result < 0)
        return result;
    if (is_magic(found->path, text))
        return leave_to_kernel(way, found);
    if (!mv_is_within(found->path, "/proc"))
        mv_layer.client->use(&(mv_file_use){MV_LOOKUP, found->path, .existed = true});
    return restart(way, found, *text == '/' ? 0 : length_of_parent(found), mv_path_as_seen(text));
}

static long step(walk *way, mv_found *found) {
    const char *name = way->rest + strspn(way->rest, "/");
    size_t length = strcspn(name, "/");
    way->rest = name + length;
    if (!S_ISDIR(found->status.st_mode))
        return -ENOTDIR;
    if (length == 0 || (length == 1 && *name == '.'))
        return 0;
    if (length == 2 && strncmp(name, "..", 2) == 0)
        return restart(way, found, length_of_parent(found), "");
    long result = descend(found, name, length);
    found->is_last = !way->rest[strspn(way->rest, "/")];
    if (result < 0 || !found->exists)
        return result;
    if (strcmp(found->path, mv_layer.root) == 0)
        return leave_to_kernel(way, found);
    return S_ISLNK(found->status.st_mode) && (way->follows || *way->rest) ? follow(way, found) : 0;
}

static long walk_from_root(walk *way, mv_found *found) {
    strcpy(found->path, "/");
    strcpy(found->lower, "/");
    *found->folder = '\0';
    found->status.st_mode = S_IFDIR;
    found->exists = found->is_last = true;
    found->is_in_tree = mv_layer.is_made;
    long result = 0;
    for (way->rest = way->whole; result == 0 && *way->rest && found->exists && !found->is_foreign;)
        result = step(way, found);
    return result == 0 && strcmp(found->path, "/") == 0 ? look_at_lower(found) : result;
}

static void note_ending(const char *path, mv_found *found) {
    size_t end = strlen(path);
    found->ends_in_slash = path[end - 1] == '/';
    while (end > 0 && path[end - 1] == '/')
        end--;
    size_t start = end;
    while (start > 0 && path[start - 1] != '/')
        start--;
    found->ends_in_dot = end - start <= 2 && strspn(path + start, ".") == end - start;
}

long mv_look_up_path(int folder, const char *path, bool follows, mv_found *found) {
    char start[MV_PATH_ROOM];
    walk way;
    *start = *found->path = '\0';
    found->exists = found->is_foreign = found->is_last = found->is_in_tree = false;
    if (!path || !*path || strlen(path) >= PATH_MAX)
        return !path ? -EFAULT : *path ? -ENAMETOOLONG : -ENOENT;
    long result = *path == '/' ? 0 : mv_real_path_of(folder, start);
    if (result < 0 || strlen(mv_path_as_seen(start)) >= PATH_MAX)
        return result < 0 ? result : -ENAMETOOLONG;
    if (*path != '/' && *start != '/')
        return -ENOTDIR;
    note_ending(path, found);
    stpcpy(stpcpy(stpcpy(way.whole, mv_path_as_seen(start)), "/"), mv_path_as_seen(path));
    way.follows = follows;
    way.links = 0;
    do
        result = walk_from_root(&way, found);
    while (result == AGAIN);
    found->is_foreign |= mv_is_within(found->path, "/proc") || mv_is_within(found->path, "/sys");
    return result == 0 && !found->exists && !found->is_last ? -ENOENT : result;
}
