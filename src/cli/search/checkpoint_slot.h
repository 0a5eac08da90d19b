/* The file in which a search keeps its latest checkpoint.
 *
 * Checks of one program with the same arguments have the same default name. So a search that has not been told the name
 * keeps out of the way of one that is still running, and sets aside what an earlier one has left. */
#ifndef MV_CHECKPOINT_SLOT_H
#define MV_CHECKPOINT_SLOT_H

#include <glib.h>
#include <stdbool.h>

#define MV_CHECKPOINT_SUFFIX ".checkpoint"

typedef struct mv_slot {
    char *path;
    bool is_default; /* the path ends in the suffix, and the first write may change it */
    bool is_claimed, is_written;
    char *earlier; /* where the file that was there has gone; or NULL */
} mv_slot;

/* Returns 0 or an errno. */
int mv_slot_write(mv_slot *slot, const GString *text);
/* Removes what has been written, and puts an earlier file back. */
void mv_slot_clear(const mv_slot *slot);

#endif
