/* First comes all that takes room, and can be undone: whatever is new is made under a temporary name in a folder of the
 * user's, and blocks are set aside for the files that change in place. Then the steps are taken in order. */
#include "cli/verdict/apply_layer.h"

#include "cli/verdict/layer_plan.h"
#include "cli/verdict/pouring.h"
#include "launch/layers.h"
#include "support/diagnostics.h"
#include "support/file_roles.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Besides its name, and with folders' blocks half full. */
enum { BYTES_OF_AN_ENTRY = 32 };
/* For more, it is faster to flush the whole file system once. */
enum { MOST_FILES_FLUSHED_SINGLY = 16 };

typedef struct application {
    mv_layer_plan plan;
    char *unique;
    int flushes;
    GHashTable *reserved; /* from each step that has set blocks aside to the status that its file had */
    GHashTable *ballast;  /* from a device to the descriptor of a file without a name that holds room there */
} application;

typedef bool step_action(application *work, const mv_step *step);

static const char *failed_path;

static bool did(long result, const char *path) {
    failed_path = path;
    return result >= 0;
}

/* A network file system may tell of a full disk only here. */
static bool finish(int file, bool is_written, const char *path) {
    return did(file >= 0 && close(file) == 0 && is_written ? 0 : -1, path);
}

static bool set_attributes(const char *path, const mv_content *made) {
    const struct stat *wanted = &made->status;
    struct stat now;
    bool has_other_owner = made->marks & MV_OWNER_SET && stat(path, &now) == 0 &&
                           (now.st_uid != wanted->st_uid || now.st_gid != wanted->st_gid);
    if (has_other_owner && chown(path, wanted->st_uid, wanted->st_gid) != 0 && errno != EPERM)
        return false;
    return (!(made->marks & MV_MODE_SET) || chmod(path, wanted->st_mode & ALLPERMS) == 0) &&
           (!(made->marks & MV_TIMES_SET) ||
            utimensat(AT_FDCWD, path, (struct timespec[]){wanted->st_atim, wanted->st_mtim}, 0) == 0);
}

static bool is_copy(const mv_step *step, mode_t type) {
    return step->change.kind == MV_COPIED && step->content && (step->change.mode & S_IFMT) == type;
}

static bool overwrites(const mv_step *step) {
    return step->content->marks & MV_OVERWRITTEN;
}

static bool has_new_bytes(const mv_step *step) {
    return is_copy(step, S_IFREG) && (overwrites(step) || step->content->status.st_size > step->change.size);
}

static bool needs_opening(const mv_step *step) {
    return (is_copy(step, S_IFDIR) || has_new_bytes(step)) && step->content->marks & MV_MODE_SET;
}

static char *temporary_name(const application *work, const char *folder, const mv_step *step) {
    return g_strdup_printf("%s/" MV_LAYERS_PREFIX "%s-%p", folder, work->unique, (const void *)step);
}

/* The program may have given itself leave to write. A folder gets its attributes at the end, under whatever name. */
static bool open_up(application *work, const mv_step *step) {
    (void)work;
    if (needs_opening(step))
        chmod(step->path, (step->change.mode & ALLPERMS) | (S_ISDIR(step->change.mode) ? S_IRWXU : S_IWUSR));
    if (is_copy(step, S_IFDIR))
        step->content->path = g_strdup_printf("/proc/self/fd/%d", open(step->path, O_PATH | O_DIRECTORY | O_CLOEXEC));
    return true;
}

/* If something of the user's is to go, what is new must outlast a crash by then. */
static bool flush(application *work, int file) {
    return !work->plan.destroys || ++work->flushes > MOST_FILES_FLUSHED_SINGLY || fsync(file) == 0 || errno == EINVAL;
}

static bool flush_the_rest(const application *work) {
    g_autoptr(GList) files = work->flushes > MOST_FILES_FLUSHED_SINGLY ? g_hash_table_get_values(work->ballast) : NULL;
    for (const GList *each = files; each; each = each->next)
        if (!did(syncfs(GPOINTER_TO_INT(each->data)), "its new files"))
            return false;
    return true;
}

static bool stage(application *work, const mv_step *step) {
    if (!mv_step_creates(step))
        return true;
    g_autofree char *name = temporary_name(work, step->at_first, step);
    mode_t mode = step->change.mode;
    if (step->change.kind == MV_SYMLINKED)
        return did(symlink(step->source, name), step->path);
    if (S_ISDIR(mode))
        return did(mkdir(name, (mode & ALLPERMS) | S_IRWXU), step->path);
    if (!step->content) {
        errno = ENOENT;
        return did(-1, step->path);
    }
    if (S_ISFIFO(mode))
        return did(mkfifo(name, mode & ALLPERMS) == 0 && set_attributes(name, step->content) ? 0 : -1, step->path);
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & ALLPERMS);
    bool is_written = file >= 0 && mv_pour(step->content->place, file) && flush(work, file);
    return finish(file, is_written, step->content->path) && set_attributes(name, step->content);
}

/* It holds room on the folder's file system until the steps begin. -1 if the folder takes no file. */
static int ballast_in(application *work, const char *folder) {
    struct stat status;
    void *known;
    if (stat(folder, &status) != 0)
        return -1;
    if (g_hash_table_lookup_extended(work->ballast, &status.st_dev, NULL, &known))
        return GPOINTER_TO_INT(known);
    g_autofree char *name = temporary_name(work, folder, NULL);
    int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) {
        unlink(name);
        g_hash_table_insert(work->ballast, g_memdup2(&status.st_dev, sizeof(dev_t)), GINT_TO_POINTER(file));
    }
    return file;
}

static bool add_ballast(application *work, const char *folder, off_t bytes) {
    int file = ballast_in(work, folder);
    if (file < 0)
        return errno != ENOSPC && errno != EDQUOT;
    errno = bytes > 0 ? posix_fallocate(file, lseek(file, 0, SEEK_END), bytes) : 0;
    return errno != ENOSPC && errno != EDQUOT;
}

/* Folders grow with their entries. */
static bool reserve_entry(application *work, const mv_step *step) {
    off_t bytes = mv_step_creates(step) ? BYTES_OF_AN_ENTRY + 2 * (off_t)strlen(strrchr(step->path, '/')) : 0;
    return bytes == 0 || did(add_ballast(work, step->at_first, bytes) ? 0 : -1, step->path);
}

/* Where a file cannot have blocks set aside, ballast holds as many as it grows by. */
static bool reserve_blocks(application *work, const mv_step *step) {
    if (!has_new_bytes(step))
        return true;
    const mv_content *made = step->content;
    struct stat before;
    int file = open(step->path, O_WRONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &before) != 0)
        return did(errno == ENOENT ? 0 : -1, step->path);
    g_hash_table_insert(work->reserved, (void *)step, g_memdup2(&before, sizeof before));
    bool has_room = overwrites(step) ? mv_reserve_for(made->place, file)
                                     : mv_reserve_for_tail(made->place, step->change.size, file);
    if (!has_room && errno == EOPNOTSUPP) {
        g_autofree char *folder = g_path_get_dirname(step->path);
        has_room = add_ballast(work, folder,
                               overwrites(step) ? (made->status.st_blocks - before.st_blocks) * S_BLKSIZE
                                                : made->status.st_size - step->change.size);
    }
    return finish(file, has_room, step->path);
}

static bool discard_staged(application *work, const mv_step *step) {
    const char *folders[] = {step->at_first, step->by_then};
    for (size_t i = 0; mv_step_creates(step) && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *name = temporary_name(work, folders[i], step);
        remove(name);
    }
    return true;
}

/* Cutting a file to the size that it has frees the blocks past its end. */
static void undo_preparation(application *work, const mv_step *step) {
    const struct stat *before = g_hash_table_lookup(work->reserved, step);
    struct stat now;
    discard_staged(work, step);
    if (before && stat(step->path, &now) == 0 && now.st_size == before->st_size &&
        (now.st_blocks == before->st_blocks || truncate(step->path, now.st_size) == 0))
        utimensat(AT_FDCWD, step->path, (struct timespec[]){before->st_atim, before->st_mtim}, 0);
    if (needs_opening(step))
        chmod(step->path, step->change.mode & ALLPERMS);
}

/* In place, so that the file keeps its other names, its owner, and whoever has it open. What was only appended goes
 * after whatever the file holds by now. */
static bool write_in_place(const mv_step *step, const char *path) {
    const char *from = step->content->place;
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (overwrites(step) ? 0 : O_APPEND);
    int file = open(path, flags, step->change.mode & ALLPERMS);
    return finish(file,
                  file >= 0 && (overwrites(step) ? mv_pour(from, file) : mv_pour_tail(from, step->change.size, file)),
                  path);
}

static bool rewrite(const mv_step *step, const char *path) {
    failed_path = path;
    return !is_copy(step, S_IFREG) ||
           ((!has_new_bytes(step) || write_in_place(step, path)) && set_attributes(path, step->content));
}

/* The program has reached it by a descriptor or by another link. */
static bool rewrite_nameless(application *work, const mv_step *step) {
    (void)work;
    return step->by_then || rewrite(step, step->path);
}

/* NFS has no RENAME_NOREPLACE. */
static int rename_if_free(const char *source, const char *path) {
    struct stat status;
    int result = renameat2(AT_FDCWD, source, AT_FDCWD, path, RENAME_NOREPLACE);
    if (result == 0 || errno != EINVAL)
        return result;
    if (lstat(path, &status) != 0)
        return rename(source, path);
    errno = EEXIST;
    return -1;
}

/* A folder, a FIFO or a log that somebody else has created meanwhile is shared with them. */
static bool put_in_place(const application *work, const mv_step *step) {
    g_autofree char *name = temporary_name(work, step->by_then, step);
    bool is_file = S_ISREG(step->change.mode);
    if (step->change.kind == MV_SYMLINKED || (is_file && overwrites(step)))
        return did(rename(name, step->path), step->path);
    if (did(rename_if_free(name, step->path), step->path))
        return true;
    return errno == EEXIST && remove(name) == 0 &&
           (!is_file || (write_in_place(step, step->path) && set_attributes(step->path, step->content)));
}

/* What stands in for a file that is gone may be another link to the source, and then rename does nothing. */
static int move(const char *source, const char *path) {
    struct stat from, to;
    bool are_one =
        lstat(path, &to) == 0 && lstat(source, &from) == 0 && from.st_dev == to.st_dev && from.st_ino == to.st_ino;
    return are_one ? unlink(source) : rename(source, path);
}

/* A folder stays if something else has been put in it meanwhile. */
static bool take(application *work, const mv_step *step) {
    switch (step->change.kind) {
    case MV_COPIED:
        return !step->by_then || rewrite(step, step->by_then);
    case MV_LINKED:
        return did(link(step->source, step->path), step->path);
    case MV_RENAMED:
        return did(move(step->source, step->path), step->source);
    case MV_UNLINKED:
        return did(unlink(step->path), step->path) || errno == ENOENT;
    case MV_FOLDER_REMOVED:
        return did(rmdir(step->path), step->path) || errno == ENOENT || errno == ENOTEMPTY;
    default:
        return put_in_place(work, step);
    }
}

static bool close_old_folder(application *work, const mv_step *step) {
    (void)work;
    if (is_copy(step, S_IFDIR))
        set_attributes(step->content->path, step->content);
    return true;
}

static bool close_new_folders(const application *work) {
    for (guint i = 0; i < work->plan.new_folders->len; i++) {
        mv_content *folder = work->plan.new_folders->pdata[i];
        folder->marks |= (folder->status.st_mode & S_IRWXU) != S_IRWXU ? MV_MODE_SET : 0;
        if (!did(set_attributes(folder->path, folder) ? 0 : -1, folder->path))
            return false;
    }
    return true;
}

static bool for_each_step(application *work, step_action *action) {
    for (guint i = 0; i < work->plan.steps->len; i++)
        if (!action(work, work->plan.steps->pdata[i]))
            return false;
    return true;
}

static void close_ballast(void *file) {
    close(GPOINTER_TO_INT(file));
}

/* Returns 0 or an errno. */
static int prepare(application *work) {
    work->unique = g_uuid_string_random();
    work->reserved = g_hash_table_new(NULL, NULL);
    work->ballast = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, close_ballast);
    bool is_ready = for_each_step(work, open_up) && for_each_step(work, stage) && for_each_step(work, reserve_entry) &&
                    flush_the_rest(work) && for_each_step(work, reserve_blocks);
    int error = is_ready ? 0 : errno ? errno : EIO;
    g_hash_table_unref(work->ballast);
    for (guint i = work->plan.steps->len; error && i-- > 0;)
        undo_preparation(work, work->plan.steps->pdata[i]);
    return error;
}

static int take_steps(application *work) {
    if (for_each_step(work, rewrite_nameless) && for_each_step(work, take) && close_new_folders(work) &&
        for_each_step(work, close_old_folder))
        return 0;
    int error = errno ? errno : EIO;
    for_each_step(work, discard_staged);
    return error;
}

_Noreturn static void carry_out_apart(application *work, const char *layer) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    umask(0);
    int unprepared = prepare(work), error = unprepared ? unprepared : take_steps(work);
    if (!error) {
        mv_layers_remove();
        _exit(MV_STATUS_FINE);
    }
    mv_say("error: the program is verified, but what it has done to %s cannot be done for real: %s. %s, and those that "
           "it has written are in %s",
           failed_path, g_strerror(error), unprepared ? "Your files are untouched" : "Your files are changed in part",
           layer);
    _exit(MV_STATUS_BAD_INPUT);
}

void mv_apply_layer(const char *layer) {
    application work = {.plan = mv_plan_of_layer(layer)};
    int status = 0;
    fflush(NULL);
    pid_t worker = fork();
    if (worker == 0)
        carry_out_apart(&work, layer);
    mv_layers_leave();
    if (worker < 0)
        mv_refuse("cannot start a process: %s. The files that the program has written are in %s", g_strerror(errno),
                  layer);
    while (waitpid(worker, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status != 0)
        exit(MV_STATUS_BAD_INPUT);
    for (guint i = 0; i < work.plan.steps->len; i++) {
        const mv_step *done = work.plan.steps->pdata[i];
        if (g_file_test(done->path, G_FILE_TEST_IS_REGULAR))
            mv_note_input("file that the program writes", done->path);
    }
}
