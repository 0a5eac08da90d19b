/* Finds what a path leads to, as the program sees it.
 *
 * The tree hides the user's entry of the same name. Besides new files it holds these:
 *   a whiteout   a link with a mark for a target, where the user's entry has been removed
 *   a redirect   likewise, where a file of the user's has been moved or linked to; it names that file
 *   a folder     which is merged with the user's folder of its name, unless its entry MV_LOWER_LINK names another,
 *                or none */
#ifndef MV_LOOKUP_H
#define MV_LOOKUP_H

#include "host/layer/layer.h"

/* Nothing can lie below /dev/null, so no link of the program's has such a target. */
#define MV_MARK "/dev/null/mpiverse:"
#define MV_LOWER_LINK ".mpiverse-lower"

typedef struct mv_found {
    char path[PATH_MAX];   /* absolute, and free of links; up to the first name that is missing */
    char lower[PATH_MAX];  /* the user's file or folder that is there; or empty */
    char folder[PATH_MAX]; /* the user's folder that is merged into its parent; or empty */
    struct stat status;    /* of `lower`, or else of what is in the tree */
    bool exists;
    bool is_in_tree;  /* if only as a whiteout */
    bool is_foreign;  /* the kernel's own, or a device: calls go to `path` as they are */
    bool is_last;     /* its parent exists */
    bool ends_in_dot; /* or in two */
    bool ends_in_slash;
} mv_found;

/* 0 if it exists, or if only its last name is missing. `follows` is about a link in the last place. */
long mv_look_up_path(int folder, const char *path, bool follows, mv_found *found);
/* Where the kernel has it, but for any copy. `room` has MV_PATH_ROOM bytes. */
const char *mv_place_of(const mv_found *found, char *room);
/* The user's folder has an entry of that name, which the tree must hide. */
bool mv_has_lower_entry(const mv_found *found);
/* Reads a link of the tree. NULL if it is an ordinary one; else the file that it redirects to, or "" for a whiteout. */
const char *mv_read_mark(const char *path, char *room);

#endif
