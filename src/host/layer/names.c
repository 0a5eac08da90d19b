#include "host/layer/names.h"

#include "base/folders.h"
#include "base/kernel.h"
#include "host/layer/copies.h"
#include "host/layer/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

static bool is_folder(const mv_found *found) {
    return found->exists && S_ISDIR(found->status.st_mode);
}

void mv_tell_of_name(mv_file_use_kind kind, const mv_found *found) {
    if (!found->is_foreign && *found->path)
        mv_layer.client->use(&(mv_file_use){kind, found->path, found->exists, .is_folder = is_folder(found)});
}

long mv_resolve(mv_path path, bool follows, mv_file_use_kind kind, mv_found *found) {
    long result = mv_look_up_path(path.folder, path.text, follows, found);
    if (!found->is_foreign && *found->path && (!found->is_in_tree || *found->lower) &&
        (kind != MV_CREATION || result < 0))
        mv_layer.client->input(MV_ON_EXISTENCE, path.folder, path.text);
    if (result == -ENOENT)
        mv_tell_of_name(kind == MV_PROBE_OF_NAME ? kind : MV_LOOKUP, found);
    return result;
}

long mv_find(mv_path path, bool follows, mv_file_use_kind kind, mv_found *found) {
    long result = mv_resolve(path, follows, kind, found);
    if (result == 0)
        mv_tell_of_name(kind, found);
    return result == 0 && !found->exists ? -ENOENT : result;
}

/* Gives the tree the folders above `place`. They stand for the user's, whose modes count. */
static void make_parents(char *place) {
    char *slash = strrchr(place, '/');
    *slash = '\0';
    long result = MV_KERNEL(mkdir, place, S_IRWXU);
    if (result == -ENOENT) {
        make_parents(place);
        result = MV_KERNEL(mkdir, place, S_IRWXU);
    }
    *slash = '/';
    mv_layer_must(result == -EEXIST ? 0 : result);
}

static void make_stand_in(const mv_found *folder, char *room) {
    mv_layer_make();
    make_parents(strcat(mv_layer_path(room, MV_TREE, folder->path), "/"));
    room[strlen(room) - 1] = '\0';
}

const char *mv_place_of_folder(const mv_found *found, char *room) {
    if (!*found->lower || strcmp(found->lower, found->path) == 0)
        return mv_place_of(found, room);
    make_stand_in(found, room);
    return room;
}

/* In a folder such as /tmp, only an owner may remove an entry. */
static bool is_stuck(const mv_found *found) {
    struct stat parent;
    uid_t user = (uid_t)MV_KERNEL(geteuid, 0);
    return found->exists && *found->folder && user != 0 && user != found->status.st_uid &&
           MV_KERNEL(stat, found->folder, &parent) == 0 && parent.st_mode & S_ISVTX && user != parent.st_uid;
}

/* Whether the program may add or remove entries beside this one. If so, its parent is in the tree afterwards. */
static long open_parent(const mv_found *found, char *room) {
    struct stat status;
    const char *parent = found->folder;
    if (found->is_foreign || is_stuck(found))
        return -EPERM;
    if (!*parent) {
        *strrchr(mv_layer_path(room, MV_TREE, found->path), '/') = '\0';
        parent = room;
    } else if (MV_KERNEL(stat, parent, &status) == 0 && mv_has_copy(mv_id_of(&status), room)) {
        parent = room;
    }
    long result = MV_KERNEL(access, parent, W_OK | X_OK);
    if (result < 0)
        return result;
    mv_layer_make();
    make_parents(mv_layer_path(room, MV_TREE, found->path));
    return 0;
}

static void put_mark(const char *place, const char *lower) {
    char text[MV_PATH_ROOM];
    stpcpy(stpcpy(text, MV_MARK), lower);
    MV_KERNEL(unlink, place);
    mv_layer_must(MV_KERNEL(symlink, text, place));
}

static void merge_with(const char *folder, const char *lower) {
    char link[MV_PATH_ROOM + sizeof MV_LOWER_LINK];
    struct stat status;
    mv_layer_must(MV_KERNEL(stat, folder, &status));
    MV_KERNEL(chmod, folder, S_IRWXU);
    stpcpy(stpcpy(link, folder), "/" MV_LOWER_LINK);
    put_mark(link, lower);
    MV_KERNEL(chmod, folder, status.st_mode & ALLPERMS);
}

long mv_make_way(const mv_found *found, char *room) {
    long result = open_parent(found, room);
    if (result == 0 && found->is_in_tree)
        MV_KERNEL(unlink, room);
    return result;
}

void mv_note_creation(mv_found *found, const char *place, unsigned marks) {
    mv_layer_must(MV_KERNEL(lstat, place, &found->status));
    mode_t mode = found->status.st_mode;
    mv_journal_add((mv_change){MV_CREATED, marks, mode, .inode = found->status.st_ino}, found->path, "");
    mv_layer.client->use(&(mv_file_use){MV_CREATION, found->path, .is_folder = S_ISDIR(mode)});
    mv_layer.client->use(&(mv_file_use){MV_BIRTH, found->path, .id = mv_id_of(&found->status)});
}

/* Programs take a folder that is there already as good enough; anything else tells them who has come first. */
static long make_way_at(mv_path path, bool for_folder, mv_found *found, char *room) {
    long result = mv_resolve(path, false, MV_LOOKUP, found);
    if (result < 0)
        return result;
    if (found->exists) {
        mv_tell_of_name(for_folder ? MV_CREATION : MV_LOOKUP, found);
        return -EEXIST;
    }
    return found->ends_in_slash && !for_folder ? -ENOENT : mv_make_way(found, room);
}

long mv_create_node(mv_path path, mode_t mode) {
    char place[MV_PATH_ROOM];
    mv_found found;
    if (S_ISCHR(mode) || S_ISBLK(mode) || S_ISSOCK(mode))
        mv_layer.client->refuse("a program that creates a device, or a socket with a name");
    long result = make_way_at(path, S_ISDIR(mode), &found, place);
    if (result == 0)
        result = S_ISDIR(mode) ? MV_KERNEL(mkdir, place, mode & ALLPERMS) : MV_KERNEL(mknod, place, mode);
    if (mv_needing_room(result) < 0)
        return result;
    if (S_ISDIR(mode) && found.is_in_tree)
        merge_with(place, "");
    mv_note_creation(&found, place, MV_OVERWRITTEN);
    return 0;
}

long mv_create_symlink(const char *target, mv_path path) {
    char place[MV_PATH_ROOM];
    mv_found found;
    long result = *target ? make_way_at(path, false, &found, place) : -ENOENT;
    if (result < 0)
        return result;
    mv_layer_must(MV_KERNEL(symlink, target, place));
    mv_journal_add((mv_change){.kind = MV_SYMLINKED}, found.path, target);
    mv_tell_of_name(MV_CREATION, &found);
    return 0;
}

/* That of the nearest folder above it that is the user's. */
static dev_t device_of(const mv_found *found) {
    mv_found parent;
    char path[PATH_MAX];
    strcpy(path, found->path);
    do
        strrchr(path, '/')[strrchr(path, '/') == path] = '\0';
    while (mv_look_up_path(AT_FDCWD, path, true, &parent) == 0 && !*parent.lower);
    return parent.status.st_dev;
}

static bool crosses_devices(const mv_found *source, const mv_found *target) {
    return (!*source->folder || strcmp(source->folder, target->folder) != 0) && device_of(source) != device_of(target);
}

/* A foreign source is a file of O_TMPFILE, by its link in /proc. */
long mv_link_file(mv_path source, mv_path target, bool follows) {
    char old[MV_PATH_ROOM], place[MV_PATH_ROOM];
    mv_found from, to;
    long result = mv_find(source, follows, MV_LOOKUP, &from);
    if (result < 0 || is_folder(&from))
        return result < 0 ? result : -EPERM;
    if (mv_look_up_path(target.folder, target.text, false, &to) == 0 && !from.is_foreign && crosses_devices(&from, &to))
        return -EXDEV;
    if ((result = make_way_at(target, false, &to, place)) < 0)
        return result;
    if (*from.lower && !from.is_foreign)
        put_mark(place, from.lower);
    else
        result = MV_KERNEL(linkat, AT_FDCWD, mv_place_of(&from, old), AT_FDCWD, place,
                           from.is_foreign ? AT_SYMLINK_FOLLOW : 0);
    if (mv_needing_room(result) < 0) {
        if (to.is_in_tree)
            put_mark(place, "");
    } else if (from.is_foreign) {
        mv_note_creation(&to, place, MV_OVERWRITTEN);
    } else {
        mv_journal_add((mv_change){.kind = MV_LINKED}, to.path, from.path);
        mv_tell_of_name(MV_CREATION, &to);
    }
    return result;
}

/* An empty folder may still hold whiteouts. */
static void drop(const mv_found *found, const char *place) {
    if (found->is_in_tree && is_folder(found))
        mv_remove_tree(place);
    else if (found->is_in_tree)
        MV_KERNEL(unlink, place);
}

static long require_empty(const mv_found *folder) {
    mv_layer.client->use(&(mv_file_use){.kind = MV_LISTING, .path = folder->path});
    return mv_is_empty_folder(folder) ? 0 : -ENOTEMPTY;
}

long mv_remove_name(mv_path path, bool removes_folder) {
    char place[MV_PATH_ROOM];
    mv_found found;
    long result = mv_resolve(path, false, MV_REMOVAL, &found);
    if (result < 0)
        return result;
    if (!found.exists) {
        mv_tell_of_name(MV_REMOVAL, &found);
        return -ENOENT;
    }
    if (is_folder(&found) != removes_folder)
        return removes_folder ? -ENOTDIR : -EISDIR;
    if (removes_folder && (result = found.ends_in_dot ? -EINVAL : require_empty(&found)) < 0)
        return result;
    if ((result = open_parent(&found, place)) < 0)
        return result;
    drop(&found, place);
    if (mv_has_lower_entry(&found))
        put_mark(place, "");
    mv_journal_add((mv_change){.kind = removes_folder ? MV_FOLDER_REMOVED : MV_UNLINKED}, found.path, "");
    mv_tell_of_name(MV_REMOVAL, &found);
    return 0;
}

static long fault_of_renaming(const mv_found *from, const mv_found *to, unsigned flags) {
    if (from->is_foreign || to->is_foreign || crosses_devices(from, to))
        return -EXDEV;
    if (from->ends_in_dot || to->ends_in_dot)
        return -EBUSY;
    if (to->exists && flags & RENAME_NOREPLACE) {
        mv_tell_of_name(MV_LOOKUP, to);
        return -EEXIST;
    }
    if (strcmp(from->path, to->path) == 0)
        return 0;
    if (mv_is_within(to->path, from->path))
        return -EINVAL;
    if (!to->exists)
        return to->ends_in_slash && !is_folder(from) ? -ENOTDIR : 0;
    if (is_folder(from) != is_folder(to))
        return is_folder(to) ? -EISDIR : -ENOTDIR;
    return is_folder(to) ? require_empty(to) : 0;
}

static void move(const mv_found *from, const mv_found *to, char *old, const char *place) {
    if (is_folder(from))
        make_stand_in(from, old);
    if (is_folder(from) && (*from->lower || mv_has_lower_entry(to)))
        merge_with(old, from->lower);
    if (is_folder(from) || !from->is_in_tree)
        drop(to, place);
    if (is_folder(from) || from->is_in_tree)
        mv_layer_must(MV_KERNEL(rename, old, place));
    else
        put_mark(place, from->lower);
    if (mv_has_lower_entry(from))
        put_mark(old, "");
}

/* Any file system may turn down the other flags. */
long mv_rename(mv_path source, mv_path target, unsigned flags) {
    char old[MV_PATH_ROOM], place[MV_PATH_ROOM];
    mv_found from, to;
    long result = flags & ~RENAME_NOREPLACE ? -EINVAL : mv_find(source, false, MV_LOOKUP, &from);
    if (result < 0 || (result = mv_resolve(target, false, flags ? MV_LOOKUP : MV_CREATION, &to)) < 0 ||
        (result = fault_of_renaming(&from, &to, flags)) < 0)
        return result;
    if (to.exists && mv_is_same_file(mv_id_of(&from.status), mv_id_of(&to.status)))
        return 0;
    if ((result = open_parent(&from, old)) < 0 || (result = open_parent(&to, place)) < 0)
        return result;
    move(&from, &to, old, place);
    mv_journal_add((mv_change){.kind = MV_RENAMED}, to.path, from.path);
    mv_tell_of_name(MV_REMOVAL, &from);
    mv_tell_of_name(MV_REPLACEMENT, &to);
    return 0;
}
