/* --max-memory and --max-output, which hold for every launch of a command. */
#ifndef MV_LIMIT_OPTIONS_H
#define MV_LIMIT_OPTIONS_H

#include "cli/base/options.h"

void mv_take_limits(const mv_options *options);
/* In bytes; 0 for the usual. */
void mv_set_limits(long memory, long output);
void mv_job_add_limits(GString *job);
/* Of all the distinct outputs that --outcomes keeps. */
size_t mv_most_outcome_bytes(void);

#endif
