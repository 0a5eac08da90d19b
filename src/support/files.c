#include "support/files.h"

#include "support/diagnostics.h"
#include "support/input_limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, START_BYTES = 4096 };

GBytes *mv_read_stream(const char *what, const char *path, FILE *file) {
    GString *contents = g_string_new(NULL);
    char block[1 << 16];
    for (size_t got; file && (got = fread(block, 1, sizeof block, file)) > 0;) {
        g_string_append_len(contents, block, (gssize)got);
        if (contents->len >> 20 >= MV_LARGEST_FILE_MIB)
            mv_refuse("the %s %s is larger than %d MiB", what, path, MV_LARGEST_FILE_MIB);
    }
    if (!file || ferror(file))
        mv_refuse("cannot read the %s %s: %s", what, path, g_strerror(errno));
    return g_string_free_to_bytes(contents);
}

GBytes *mv_read_file(const char *what, const char *path) {
    FILE *file = fopen(path, "rb");
    GBytes *contents = mv_read_stream(what, path, file);
    fclose(file);
    return contents;
}

int mv_memory_file(const char *bytes, size_t length) {
    int descriptor = memfd_create("mpiverse", 0);
    for (size_t done = 0; descriptor >= 0 && done < length;) {
        ssize_t written = pwrite(descriptor, bytes + done, length - done, (off_t)done);
        descriptor = written < 0 ? -1 : descriptor;
        done += (size_t)written;
    }
    if (descriptor < 0)
        mv_refuse("cannot create a file in memory: %s", g_strerror(errno));
    return descriptor;
}

int mv_descriptor_named(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *real = realpath(folder, NULL), *own = realpath("/proc/self/fd", NULL);
    gint64 number;
    return own && g_strcmp0(real, own) == 0 && g_ascii_string_to_signed(name, 10, 0, G_MAXINT, &number, NULL)
               ? (int)number
               : -1;
}

char *mv_final_path(const char *path) {
    char *current = g_strdup(path);
    for (int links = 0; links < MOST_LINKS && mv_descriptor_named(current) < 0; links++) {
        g_autofree char *link = g_file_read_link(current, NULL), *folder = g_path_get_dirname(current);
        if (!link)
            break;
        g_free(current);
        current = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
    }
    return current;
}

char *mv_start_of_file(const char *path) {
    char *start = g_malloc0(START_BYTES + 1);
    int file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return start;
    if (read(file, start, START_BYTES) < 0)
        *start = '\0';
    close(file);
    return start;
}

bool mv_is_same_file(const char *path, const char *other) {
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

char *mv_checkout_of(const char *path) {
    g_autofree char *folder = g_canonicalize_filename(path, NULL);
    g_autofree char *found = NULL;
    const char *workspace = g_getenv("GITHUB_WORKSPACE"); /* which has no .git if the runner has no Git */
    for (; *folder; *strrchr(folder, '/') = '\0') {
        g_autofree char *git = g_build_filename(folder, ".git", NULL);
        if (g_file_test(git, G_FILE_TEST_EXISTS) || (!found && g_strcmp0(folder, workspace) == 0)) {
            g_free(found);
            found = g_strdup(folder);
        }
        if (g_file_test(git, G_FILE_TEST_IS_DIR)) /* in a submodule it is a file */
            break;
    }
    return g_steal_pointer(&found);
}

char *mv_installed_path(const char *relative) {
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    if (!program)
        mv_refuse("cannot find where mpiverse is installed, because /proc is not mounted");
    g_autofree char *folder = g_path_get_dirname(program);
    return g_canonicalize_filename(relative, folder);
}
