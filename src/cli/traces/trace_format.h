/* What the writer of a trace is told, in the order of time. */
#ifndef MV_TRACE_FORMAT_H
#define MV_TRACE_FORMAT_H

#include "cli/findings/site_list.h"
#include "sim/platform/placement.h"
#include "wire/events.h"

#include <stdio.h>

typedef struct mv_heard_event {
    mv_trace_event event;
    const mv_site *site; /* of a call or a message */
    size_t length;
    char details[];
} mv_heard_event;

/* Each function takes what `start` has returned. The caller watches the file for errors, and closes it. */
typedef struct mv_trace_format {
    const char *what;
    void *(*start)(FILE *file, const mv_placement *placement);
    /* For each rank beyond those at the start, in order, and before its first event. */
    void (*spawned)(void *writer, int rank, double time);
    /* Optional. */
    void (*called)(void *writer, const mv_heard_event *call);
    /* `result` is NULL if the call never returns. */
    void (*left)(void *writer, const mv_heard_event *call, const mv_heard_event *result, double time);
    void (*message)(void *writer, const mv_heard_event *end);
    void (*died)(void *writer, int rank, double time);
    void (*finish)(void *writer, double time);
} mv_trace_format;

extern const mv_trace_format mv_timeline_format, mv_paje_format;

#endif
