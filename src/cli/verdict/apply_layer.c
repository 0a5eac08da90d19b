#include "cli/verdict/apply_layer.h"

#include "cli/base/diagnostics.h"
#include "cli/base/file_roles.h"
#include "cli/launch/layers.h"
#include "wire/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A file or a folder of the layer, as the execution has left it. */
typedef struct content {
    char *place;
    const char *path; /* where it ends up, if that is needed */
    struct stat status;
    struct step *origin; /* the last change that has brought its inode into use */
    unsigned marks;
    struct stat real; /* of a folder, once it is there for real */
} content;

typedef struct step {
    mv_change change;
    const char *path, *source;
    content *content; /* NULL if nothing is left of it */
} step;

typedef struct plan {
    const char *layer;
    GHashTable *contents; /* by inode */
    GPtrArray *steps;
    GPtrArray *new_folders; /* inner ones first */
} plan;

static const char *failed_path;

static bool did(long result, const char *path) {
    failed_path = path;
    return result >= 0;
}

static void survey(plan *work, const char *folder, size_t tree_length) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        content *found = g_new0(content, 1);
        found->place = g_build_filename(folder, name, NULL);
        found->path = tree_length ? found->place + tree_length : NULL;
        if (lstat(found->place, &found->status) != 0 || S_ISLNK(found->status.st_mode) ||
            g_hash_table_contains(work->contents, &found->status.st_ino))
            continue;
        g_hash_table_insert(work->contents, &found->status.st_ino, found);
        chmod(found->place, S_IRWXU);
        if (S_ISDIR(found->status.st_mode) && tree_length) {
            survey(work, found->place, tree_length);
            g_ptr_array_add(work->new_folders, found);
        }
    }
}

static void add_step(plan *work, const mv_change *change, const char *texts) {
    step *next = g_new0(step, 1);
    *next = (step){*change, texts, texts + strlen(texts) + 1, NULL};
    content *made = change->kind <= MV_MARKED ? g_hash_table_lookup(work->contents, &change->inode) : NULL;
    if (made && change->kind == MV_MARKED) {
        made->marks |= change->marks;
    } else if (made && (made->status.st_mode & S_IFMT) == (change->mode & S_IFMT)) {
        if (made->origin)
            made->origin->content = NULL;
        next->content = made;
        made->origin = next;
        made->marks = change->marks;
    }
    g_ptr_array_add(work->steps, next);
}

static plan read_plan(const char *layer) {
    plan work = {layer, g_hash_table_new(g_int64_hash, g_int64_equal), g_ptr_array_new(), g_ptr_array_new()};
    g_autofree char *tree = g_strconcat(layer, MV_TREE, NULL), *copies = g_strconcat(layer, MV_COPIES, NULL);
    g_autofree char *journal = g_strconcat(layer, MV_JOURNAL, NULL);
    g_autoptr(GError) error = NULL;
    char *bytes;
    gsize length;
    if (!g_file_get_contents(journal, &bytes, &length, &error))
        mv_refuse("the program is verified, but what it has written is lost: %s", error->message);
    survey(&work, tree, strlen(tree));
    survey(&work, copies, 0);
    for (gsize at = 0; at + sizeof(mv_change) < length;) {
        mv_change change;
        memcpy(&change, bytes + at, sizeof change);
        add_step(&work, &change, bytes + at + sizeof change);
        at += sizeof change + change.text_bytes;
    }
    return work;
}

/* Holes stay holes, unless there is something to write over. */
static bool pour(int from, int to, off_t start, off_t end, bool skips_holes) {
    while (start < end) {
        off_t data = skips_holes ? lseek(from, start, SEEK_DATA) : start;
        if (data < 0)
            return errno == ENXIO;
        off_t hole = skips_holes ? lseek(from, data, SEEK_HOLE) : end;
        if (lseek(to, data - start, SEEK_CUR) < 0 || sendfile(to, from, &data, (size_t)(hole - data)) <= 0)
            return false;
        start = data;
    }
    return true;
}

/* What was only appended goes after whatever the file holds by now. */
static bool write_contents(int to, const content *made, off_t old_size) {
    bool overwrites = made->marks & MV_OVERWRITTEN;
    off_t size = made->status.st_size, end = lseek(to, 0, SEEK_END);
    int from = open(made->place, O_RDONLY | O_CLOEXEC);
    bool is_written = from >= 0 && lseek(to, overwrites ? 0 : end, SEEK_SET) >= 0 &&
                      pour(from, to, overwrites ? 0 : old_size, size, overwrites && end == 0) &&
                      (!overwrites || ftruncate(to, size) == 0);
    if (from >= 0)
        close(from);
    return is_written;
}

static bool set_attributes(const char *path, const content *made) {
    const struct stat *wanted = &made->status;
    struct stat now;
    bool has_other_owner = made->marks & MV_OWNER_SET && stat(path, &now) == 0 &&
                           (now.st_uid != wanted->st_uid || now.st_gid != wanted->st_gid);
    if (has_other_owner && chown(path, wanted->st_uid, wanted->st_gid) != 0 && errno != EPERM)
        return did(-1, path);
    return (!(made->marks & MV_MODE_SET) || did(chmod(path, wanted->st_mode & ALLPERMS), path)) &&
           (!(made->marks & MV_TIMES_SET) ||
            did(utimensat(AT_FDCWD, path, (struct timespec[]){wanted->st_atim, wanted->st_mtim}, 0), path));
}

static bool write_file(const step *next, int flags) {
    int file = open(next->path, O_WRONLY | O_CLOEXEC | flags, next->change.mode & ALLPERMS);
    bool is_written = file >= 0 && (!next->content || write_contents(file, next->content, next->change.size));
    return did(file >= 0 && close(file) == 0 && is_written ? 0 : -1, next->path);
}

static bool has_new_bytes(const step *copy) {
    return copy->change.kind == MV_COPIED && copy->content && S_ISREG(copy->change.mode) &&
           (copy->content->marks & MV_OVERWRITTEN || copy->content->status.st_size > copy->change.size);
}

/* So that a full disk shows before any file of the user's is touched. */
static bool reserve_room(const step *copy) {
    int file = has_new_bytes(copy) ? open(copy->path, O_WRONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return true;
    bool lacks_room = fallocate(file, FALLOC_FL_KEEP_SIZE, 0, copy->content->status.st_size) != 0 &&
                      (errno == ENOSPC || errno == EDQUOT);
    close(file);
    return did(lacks_room ? -1 : 0, copy->path);
}

/* In place, so that the file keeps its other names, its owner, and whoever has it open. */
static bool rewrite(const step *copy) {
    if (copy->change.kind != MV_COPIED || !copy->content)
        return true;
    if (has_new_bytes(copy) && copy->content->marks & MV_MODE_SET)
        chmod(copy->path, (copy->change.mode & ALLPERMS) | S_IWUSR);
    if (has_new_bytes(copy) && !write_file(copy, O_CREAT))
        return false;
    if (!S_ISDIR(copy->change.mode))
        return set_attributes(copy->path, copy->content);
    /* A folder gets its attributes at the end, under whatever name it has by then. */
    copy->content->path = g_strdup_printf("/proc/self/fd/%d", open(copy->path, O_PATH | O_DIRECTORY | O_CLOEXEC));
    return !(copy->content->marks & MV_MODE_SET) ||
           did(chmod(copy->path, (copy->content->status.st_mode & ALLPERMS) | S_IRWXU), copy->path);
}

static bool create(const step *next) {
    mode_t mode = next->change.mode;
    if (S_ISDIR(mode))
        return (did(mkdir(next->path, (mode & ALLPERMS) | S_IRWXU), next->path) || errno == EEXIST) &&
               (!next->content || did(stat(next->path, &next->content->real), next->path));
    if (S_ISFIFO(mode))
        return did(mkfifo(next->path, mode & ALLPERMS), next->path) || errno == EEXIST;
    return write_file(next, O_CREAT | O_NOFOLLOW) && (!next->content || set_attributes(next->path, next->content));
}

/* A folder stays if something else has been put in it meanwhile. */
static bool change_name(const step *next) {
    switch (next->change.kind) {
    case MV_CREATED:
        return create(next);
    case MV_SYMLINKED:
        return did(symlink(next->source, next->path), next->path);
    case MV_LINKED:
        return did(link(next->source, next->path), next->path);
    case MV_RENAMED:
        return did(rename(next->source, next->path), next->source);
    case MV_UNLINKED:
        return did(unlink(next->path), next->path) || errno == ENOENT;
    case MV_FOLDER_REMOVED:
        return did(rmdir(next->path), next->path) || errno == ENOENT || errno == ENOTEMPTY;
    default:
        return true;
    }
}

static bool close_old_folder(const step *copy) {
    if (copy->change.kind == MV_COPIED && copy->content && S_ISDIR(copy->change.mode))
        set_attributes(copy->content->path, copy->content);
    return true;
}

/* One that only stands for the user's may have got the inode of a new one that is gone. */
static bool close_new_folder(content *folder) {
    struct stat now;
    if (!folder->origin || stat(folder->path, &now) != 0 || now.st_ino != folder->real.st_ino)
        return true;
    folder->marks |= (folder->status.st_mode & S_IRWXU) != S_IRWXU ? MV_MODE_SET : 0;
    return set_attributes(folder->path, folder);
}

static bool for_each_step(const plan *work, bool (*take)(const step *)) {
    for (guint i = 0; i < work->steps->len; i++)
        if (!take(work->steps->pdata[i]))
            return false;
    return true;
}

static bool carry_out(const plan *work) {
    umask(0);
    if (!for_each_step(work, reserve_room) || !for_each_step(work, rewrite) || !for_each_step(work, change_name))
        return false;
    for (guint i = 0; i < work->new_folders->len; i++)
        if (!close_new_folder(work->new_folders->pdata[i]))
            return false;
    return for_each_step(work, close_old_folder);
}

_Noreturn static void carry_out_apart(const plan *work) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    if (carry_out(work)) {
        mv_layers_remove();
        _exit(MV_STATUS_FINE);
    }
    mv_say("error: the program is verified, but what it has done to %s cannot be done for real: %s. The files that it "
           "has written are in %s",
           failed_path, g_strerror(errno), work->layer);
    _exit(MV_STATUS_BAD_INPUT);
}

void mv_apply_layer(const char *layer) {
    plan work = read_plan(layer);
    int status = 0;
    fflush(NULL);
    pid_t worker = fork();
    if (worker == 0)
        carry_out_apart(&work);
    mv_layers_leave();
    if (worker < 0)
        mv_refuse("cannot start a process: %s. The files that the program has written are in %s", g_strerror(errno),
                  layer);
    while (waitpid(worker, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status != 0)
        exit(MV_STATUS_BAD_INPUT);
    for (guint i = 0; i < work.steps->len; i++) {
        const step *done = work.steps->pdata[i];
        if (*done->path && g_file_test(done->path, G_FILE_TEST_IS_REGULAR))
            mv_note_input("file that the program writes", done->path);
    }
}
