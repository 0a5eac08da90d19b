/* Lists of hosts in Slurm's notation: "a,node[01-04,07],rack[0-1]n[0-3]". */
#ifndef MV_HOST_LIST_H
#define MV_HOST_LIST_H

#include <glib.h>

typedef struct mv_range {
    long first, last;
    int digits; /* with which the first is written */
} mv_range;

/* Adds those of "0-7,9". Returns how many numbers they hold; 0 if the text is malformed. */
double mv_ranges_add(GArray *ranges, const char *text);
/* The length of the first item, which a comma outside brackets ends. */
size_t mv_host_item_length(const char *list);
/* Adds the names that one item stands for, if they are at most `room`. Returns what is wrong with it, or NULL. */
const char *mv_host_item_expand(const char *item, long room, GPtrArray *names);

#endif
