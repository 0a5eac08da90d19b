#include "cli/base/writing.h"

#include "cli/base/diagnostics.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static GSList *temporaries;

static void remove_temporaries(void) {
    for (const GSList *each = temporaries; each; each = each->next)
        unlink(each->data);
}

/* -1 unless the path is an entry of /proc/self/fd, under whatever name. */
static int descriptor_named(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *real = realpath(folder, NULL), *own = realpath("/proc/self/fd", NULL);
    gint64 number;
    return own && g_strcmp0(real, own) == 0 && g_ascii_string_to_signed(name, 10, 0, G_MAXINT, &number, NULL)
               ? (int)number
               : -1;
}

/* Where the symbolic links lead, even if nothing is there yet. */
static char *final_path(const char *path) {
    char *current = g_strdup(path);
    for (int links = 0; links < MOST_LINKS && descriptor_named(current) < 0; links++) {
        g_autofree char *link = g_file_read_link(current, NULL), *folder = g_path_get_dirname(current);
        if (!link)
            break;
        g_free(current);
        current = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
    }
    return current;
}

static char *name_beside(const char *target) {
    g_autofree char *folder = g_path_get_dirname(target);
    return g_strdup_printf("%s/.mpiverse-%08x%08x", folder, g_random_int(), g_random_int());
}

/* A file without a name is gone even after SIGKILL, but not every file system has them. */
static int open_beside(mv_draft *draft) {
    g_autofree char *folder = g_path_get_dirname(draft->target);
    int descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        return descriptor;
    if (!temporaries)
        atexit(remove_temporaries);
    draft->temporary = name_beside(draft->target);
    temporaries = g_slist_prepend(temporaries, draft->temporary);
    return open(draft->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

static int open_descriptor(mv_draft *draft, const char *path) {
    g_autofree char *target = final_path(path);
    int own = descriptor_named(target);
    struct stat older;
    if (own >= 0) {
        fflush(stdout);
        return fcntl(own, F_DUPFD_CLOEXEC, 0);
    }
    draft->replaces = stat(path, &older) == 0;
    if (draft->replaces ? !S_ISREG(older.st_mode) : errno != ENOENT)
        return open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    draft->target = g_steal_pointer(&target);
    int descriptor = open_beside(draft);
    if (descriptor >= 0 && draft->replaces)
        fchmod(descriptor, older.st_mode & ACCESSPERMS);
    return descriptor;
}

int mv_draft_open(mv_draft *draft, const char *path) {
    *draft = (mv_draft){0};
    int descriptor = open_descriptor(draft, path);
    draft->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    return draft->file ? 0 : errno;
}

/* A link cannot replace a file, so an older one takes a temporary name and a rename. */
static int put_in_place(const mv_draft *draft) {
    if (draft->temporary)
        return rename(draft->temporary, draft->target) == 0 ? 0 : errno;
    g_autofree char *unnamed = g_strdup_printf("/proc/self/fd/%d", fileno(draft->file));
    g_autofree char *temporary = name_beside(draft->target);
    if (linkat(AT_FDCWD, unnamed, AT_FDCWD, draft->target, AT_SYMLINK_FOLLOW) == 0)
        return 0;
    if (linkat(AT_FDCWD, unnamed, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0 && rename(temporary, draft->target) == 0)
        return 0;
    int error = errno;
    unlink(temporary);
    return error;
}

int mv_draft_commit(mv_draft *draft) {
    int error = fflush(draft->file) == 0 ? 0 : errno;
    /* A network file system may tell of a full disk no sooner. */
    if (!error && draft->target && (draft->replaces || draft->temporary) && fsync(fileno(draft->file)) != 0 &&
        errno != EINVAL)
        error = errno;
    if (!error && draft->target) {
        sigset_t all, usual;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, &usual);
        error = put_in_place(draft);
        sigprocmask(SIG_SETMASK, &usual, NULL);
    }
    fclose(draft->file);
    g_clear_pointer(&draft->target, g_free);
    return error;
}

void mv_require_writable(const char *what, const char *path) {
    g_autofree char *target = final_path(path), *folder = g_path_get_dirname(target);
    int own = descriptor_named(target);
    if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR))
        mv_refuse("cannot write the %s '%s': that is not the name of a file", what, path);
    if (own >= 0 && (fcntl(own, F_GETFL) < 0 || (fcntl(own, F_GETFL) & O_ACCMODE) == O_RDONLY))
        mv_refuse("cannot write the %s %s: it is not open for writing", what, path);
    if (own >= 0)
        return;
    if (access(path, W_OK) != 0 && (errno != ENOENT || access(folder, W_OK) != 0))
        mv_refuse("cannot write the %s %s: %s", what, path, g_strerror(errno));
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(folder, W_OK) != 0)
        mv_refuse("cannot replace the %s %s, because its folder cannot be written: %s", what, path, g_strerror(errno));
}

void mv_write_file(const char *what, const char *path, const char *bytes, size_t length) {
    mv_draft draft;
    int error = mv_draft_open(&draft, path);
    if (!error)
        error = fwrite(bytes, 1, length, draft.file) == length ? mv_draft_commit(&draft) : errno;
    if (error)
        mv_refuse("cannot write the %s %s: %s", what, path, g_strerror(error));
}
