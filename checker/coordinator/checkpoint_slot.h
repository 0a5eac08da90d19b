/* The file in which a search keeps its latest checkpoint.
 *
 * A search sets aside what another has left under that name. Checks of one program with the same arguments have the
 * same default name, so a search that has not been told the name also keeps out of the way of one that is still
 * running. */
#ifndef MV_CHECKPOINT_SLOT_H
#define MV_CHECKPOINT_SLOT_H

#include "support/writing.h"

#include <glib.h>
#include <stdbool.h>

#define MV_CHECKPOINT_SUFFIX ".checkpoint"

typedef struct mv_slot {
    char *path;
    bool is_default; /* the path ends in the suffix, and the first write may change it */
    bool is_resumed; /* the search has started from this file */
    bool is_claimed, is_written;
    char *earlier; /* where the file that was there has gone; or NULL */
} mv_slot;

/* For a name that the user has chosen. Refuses. */
void mv_slot_require_usable(const char *path);
/* Returns 0 or an errno. */
int mv_slot_write(mv_slot *slot, const GString *text, mv_secrecy secrecy);
/* Removes what has been written, unless the search has resumed that file, and puts an earlier one back. */
void mv_slot_clear(const mv_slot *slot);

#endif
