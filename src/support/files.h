/* Files as plain bytes, and where they lie. `what` names the file's role, as in "input". Failures are refused. */
#ifndef MV_FILES_H
#define MV_FILES_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

GBytes *mv_read_file(const char *what, const char *path);
GBytes *mv_read_stream(const char *what, const char *path, FILE *file);
/* A file in memory that child processes inherit. */
int mv_memory_file(const char *bytes, size_t length);
/* -1 unless the path is an entry of /proc/self/fd, under whatever name. */
int mv_descriptor_named(const char *path);
/* Where the symbolic links lead, even if nothing is there yet. They are not followed past a descriptor. */
char *mv_final_path(const char *path);
/* Enough to tell what kind of file it is. Empty unless it is a regular file that can be read. */
char *mv_start_of_file(const char *path);
bool mv_is_same_file(const char *path, const char *other);
/* The top of the Git checkout that holds `path`, past any submodule, or else of GitHub's workspace. May be NULL. */
char *mv_checkout_of(const char *path);
/* A path relative to the folder of the running program. */
char *mv_installed_path(const char *relative);

#endif
