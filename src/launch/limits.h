/* The limits on memory and output, which hold for every launch of a command. */
#ifndef MV_LAUNCH_LIMITS_H
#define MV_LAUNCH_LIMITS_H

#include <glib.h>

/* In bytes; 0 for the usual. */
void mv_set_limits(long memory, long output);
void mv_job_add_limits(GString *job);
/* Of all the distinct outputs that --outcomes keeps. */
size_t mv_most_outcome_bytes(void);

#endif
