/* run --timeline and -trace: puts the library's events in order, and streams them to the files. */
#ifndef MV_TRACES_H
#define MV_TRACES_H

#include "cli/findings/site_list.h"
#include "cli/flags/options.h"
#include "sim/platform/placement.h"

typedef struct mv_traces mv_traces;

/* NULL if neither the flags nor the options in the job ask for a trace. Refuses a path that cannot be written. */
mv_traces *mv_traces_new(const mv_options *options, GString *job, const mv_placement *placement,
                         const GPtrArray *sites);
bool mv_traces_hear(mv_traces *traces, const mv_field *field);
/* Completes the files. Calls that are still open have never returned, unless the last events are lost. */
void mv_traces_finish(mv_traces *traces, double seconds, bool has_all_events);
/* Refuses if a file could not be written. */
void mv_traces_require_written(const mv_traces *traces);

#endif
