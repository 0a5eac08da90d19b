/* Writing the user's files. `what` names the file's role, as in "report".
 *
 * A regular file, named directly or through symbolic links, is replaced in one step or not at all. A device, a pipe or
 * one of the launcher's descriptors, such as /dev/stdout, is written as it is. */
#ifndef MV_WRITING_H
#define MV_WRITING_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

enum { MV_LONGEST_OUTPUT_NAME = NAME_MAX - (sizeof ".XXXXXX" - 1) }; /* GLib's temporary file adds that */

/* A public file that is written bit by bit. */
typedef struct mv_draft {
    FILE *file;
    char *target; /* the file to replace; NULL if the bytes go straight to their place */
} mv_draft;

/* A public file gets the mode of the one that it replaces, and a private one is for its owner alone. */
typedef enum mv_secrecy { MV_PUBLIC, MV_PRIVATE } mv_secrecy;

/* These three return 0 or an errno. A draft that is not committed goes when the launcher does. */
int mv_draft_open(mv_draft *draft, const char *path);
int mv_draft_commit(mv_draft *draft);
int mv_try_to_write(const char *path, const char *bytes, size_t length, mv_secrecy secrecy);

/* These two refuse on failure, and if the file has another role or is the user's own. The first comes once for each
 * output, when the inputs have been read and before the work starts, so that none is lost to a wrong path. */
void mv_require_writable(const char *what, const char *path);
void mv_write_file(const char *what, const char *path, const char *bytes, size_t length);
/* Refuses if a file of the user's has come since mv_require_writable. */
void mv_require_still_free(const char *what, const char *path);

/* Removes a regular file that is to be written anew, unless it is protected from that. Links to it stay. */
void mv_remove_output(const char *path);
/* Marks the name as in use until this process ends. False if another launcher has marked it. */
bool mv_reserve_name(const char *path);

#endif
