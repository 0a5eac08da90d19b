/* Lists of sizes and of rank counts, such as "8,1KiB,1MiB" or "8..16MiB". A range doubles, and includes both ends. */
#ifndef MV_SWEEP_H
#define MV_SWEEP_H

#include <glib.h>

/* Each is an array of long, ascending and without repeats. Bad text is refused. */
GArray *mv_sweep_of_sizes(const char *flag, const char *text);
GArray *mv_sweep_of_counts(const char *flag, const char *text, long most);
/* Sorts them, and drops repeats. */
GArray *mv_sweep_in_order(GArray *values);

#endif
