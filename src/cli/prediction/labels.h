/* Sizes and times as the table and the plot of a prediction show them. */
#ifndef MV_LABELS_H
#define MV_LABELS_H

#include <glib.h>

/* "8 B", "1.5 KiB" */
char *mv_format_bytes(double bytes);
/* "12.3 ms"; with `exact`, for a power of ten, no decimals. */
char *mv_format_seconds(double seconds, gboolean exact);

#endif
