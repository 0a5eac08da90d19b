#include "support/writing.h"

#include "support/diagnostics.h"
#include "support/file_roles.h"
#include "support/files.h"
#include "support/own_outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static GHashTable *removed_modes; /* by the canonical path */

/* That of the file which the target replaces, be it gone already; or 0. */
static mode_t earlier_mode(const char *target) {
    struct stat older;
    g_autofree char *key = g_canonicalize_filename(target, NULL);
    if (stat(target, &older) == 0)
        return older.st_mode;
    return removed_modes ? GPOINTER_TO_UINT(g_hash_table_lookup(removed_modes, key)) : 0;
}

/* The regular file that a path stands for, which need not exist; NULL if the bytes go straight to their place. */
static char *target_of(const char *path) {
    g_autofree char *target = mv_final_path(path);
    struct stat older;
    bool is_regular = stat(path, &older) == 0 ? S_ISREG(older.st_mode) : errno == ENOENT;
    return is_regular && mv_descriptor_named(target) < 0 ? g_steal_pointer(&target) : NULL;
}

static int open_in_place(const char *path) {
    g_autofree char *target = mv_final_path(path);
    int own = mv_descriptor_named(target);
    fflush(stdout);
    return own >= 0 ? fcntl(own, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
}

/* A file without a name is gone even after SIGKILL. */
static int open_unnamed_beside(const char *target) {
    g_autofree char *name = g_strconcat(target, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor >= 0)
        unlink(name);
    return descriptor;
}

/* Signals wait, so that none leaves GLib's temporary file behind. */
static int replace(const char *target, const char *bytes, size_t length, mv_secrecy secrecy) {
    mode_t mode = secrecy == MV_PRIVATE ? S_IRUSR | S_IWUSR : earlier_mode(target);
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    if (secrecy == MV_PRIVATE) /* some versions of GLib pass the older file's mode on */
        chmod(target, mode);
    bool is_done = g_file_set_contents_full(target, bytes, (gssize)length,
                                            G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                            (int)(mode ? mode & ACCESSPERMS : DEFFILEMODE), NULL);
    int error = is_done ? 0 : errno ? errno : EIO;
    if (is_done && mode) /* whatever the umask */
        chmod(target, mode & ACCESSPERMS);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return error;
}

int mv_draft_open(mv_draft *draft, const char *path) {
    draft->target = target_of(path);
    int descriptor = draft->target ? open_unnamed_beside(draft->target) : open_in_place(path);
    draft->file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    return draft->file ? 0 : errno;
}

int mv_draft_commit(mv_draft *draft) {
    int error = fflush(draft->file) == 0 ? 0 : errno;
    if (!error && draft->target) {
        g_autoptr(GMappedFile) whole = g_mapped_file_new_from_fd(fileno(draft->file), FALSE, NULL);
        error = whole ? replace(draft->target, g_mapped_file_get_contents(whole), g_mapped_file_get_length(whole),
                                MV_PUBLIC)
                      : ENOMEM;
    }
    fclose(draft->file);
    g_clear_pointer(&draft->target, g_free);
    return error;
}

void mv_require_writable(const char *what, const char *path) {
    g_autofree char *target = mv_final_path(path), *folder = g_path_get_dirname(target);
    int own = mv_descriptor_named(target);
    if (!*path || g_file_test(path, G_FILE_TEST_IS_DIR))
        mv_refuse("cannot write the %s '%s': that is not the name of a file", what, path);
    if (own >= 0 && (fcntl(own, F_GETFL) < 0 || (fcntl(own, F_GETFL) & O_ACCMODE) == O_RDONLY))
        mv_refuse("cannot write the %s %s: it is not open for writing", what, path);
    mv_claim_output(what, path);
    if (own >= 0)
        return;
    if (strlen(basename(target)) > MV_LONGEST_OUTPUT_NAME)
        mv_refuse("cannot write the %s %s: its name is longer than %d bytes", what, path, MV_LONGEST_OUTPUT_NAME);
    if (!mv_may_replace(what, path))
        mv_refuse("%s exists and is no %s of mpiverse's; remove it, or name another file", path, what);
    if (access(path, W_OK) != 0 && (errno != ENOENT || access(folder, W_OK) != 0))
        mv_refuse("cannot write the %s %s: %s", what, path, g_strerror(errno));
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(folder, W_OK) != 0)
        mv_refuse("cannot replace the %s %s, because its folder cannot be written: %s", what, path, g_strerror(errno));
}

int mv_try_to_write(const char *path, const char *bytes, size_t length, mv_secrecy secrecy) {
    g_autofree char *target = target_of(path);
    if (target)
        return replace(target, bytes, length, secrecy);
    mv_draft draft;
    int error = mv_draft_open(&draft, path);
    if (error)
        return error;
    if (fwrite(bytes, 1, length, draft.file) == length)
        return mv_draft_commit(&draft);
    error = errno;
    fclose(draft.file);
    return error;
}

void mv_require_still_free(const char *what, const char *path) {
    if (!mv_may_replace(what, path))
        mv_refuse("%s has been written meanwhile, perhaps by the program, and stays; name another file for the %s",
                  path, what);
}

void mv_write_file(const char *what, const char *path, const char *bytes, size_t length) {
    mv_require_no_input(what, path);
    mv_require_still_free(what, path);
    int error = mv_try_to_write(path, bytes, length, MV_PUBLIC);
    if (error)
        mv_refuse("cannot write the %s %s: %s", what, path, g_strerror(error));
}

void mv_remove_output(const char *path) {
    g_autofree char *target = mv_final_path(path);
    if (mv_descriptor_named(target) >= 0 || access(target, W_OK) != 0)
        return;
    if (!removed_modes)
        removed_modes = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(removed_modes, g_canonicalize_filename(target, NULL), GUINT_TO_POINTER(earlier_mode(target)));
    if (unlink(target) != 0 && errno != ENOENT && truncate(target, 0) != 0) /* its folder may be closed to writing */
        mv_warn("cannot remove %s, which is from an earlier run: %s", path, g_strerror(errno));
}

/* The mark is a shared lock on one byte of the folder: that needs no file of its own, and outlasts each replacement. */
bool mv_reserve_name(const char *path) {
    static GHashTable *descriptors;
    g_autofree char *target = mv_final_path(path);
    g_autofree char *folder = g_path_get_dirname(target), *name = g_path_get_basename(target);
    if (!descriptors)
        descriptors = g_hash_table_new(g_str_hash, g_str_equal);
    if (!g_hash_table_contains(descriptors, folder))
        g_hash_table_insert(descriptors, g_strdup(folder),
                            GINT_TO_POINTER(open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    int descriptor = GPOINTER_TO_INT(g_hash_table_lookup(descriptors, folder));
    struct flock own = {.l_type = F_RDLCK, .l_start = g_str_hash(name), .l_len = 1}, other = own;
    other.l_type = F_WRLCK;
    if (fcntl(descriptor, F_OFD_SETLK, &own) != 0 || fcntl(descriptor, F_OFD_GETLK, &other) != 0 ||
        other.l_type == F_UNLCK)
        return true;
    own.l_type = F_UNLCK;
    fcntl(descriptor, F_OFD_SETLK, &own);
    return false;
}
