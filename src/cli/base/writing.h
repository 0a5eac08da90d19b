/* Writing the user's files. `what` names the file's role, as in "report".
 *
 * A regular file, named directly or through symbolic links, is replaced in one step or not at all. A device, a pipe or
 * one of the launcher's descriptors, such as /dev/stdout, is written as it is. */
#ifndef MV_WRITING_H
#define MV_WRITING_H

#include <stdbool.h>
#include <stdio.h>

typedef struct mv_draft {
    FILE *file;
    char *target;    /* the file to replace; NULL if the bytes go straight to their place */
    char *temporary; /* NULL while the draft has no name */
    bool replaces;
} mv_draft;

/* These two return 0 or an errno. A draft that is not committed goes when the launcher does. */
int mv_draft_open(mv_draft *draft, const char *path);
int mv_draft_commit(mv_draft *draft);

/* These two refuse on failure. The first comes before the work starts, so that none is lost to a wrong path. */
void mv_require_writable(const char *what, const char *path);
void mv_write_file(const char *what, const char *path, const char *bytes, size_t length);

#endif
