/* The calls in a command's files that are not modelled. */
#ifndef MV_SUPPORTS_GAPS_H
#define MV_SUPPORTS_GAPS_H

#include "cli/supports/parts.h"

/* From the name of each to that of the first file that uses it. `parts` are of mv_part. */
GTree *mv_gaps_in(const GArray *parts);

#endif
