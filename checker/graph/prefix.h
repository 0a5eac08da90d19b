/* A prefix of the recorded execution: a part that holds the causes of its events. */
#ifndef MV_GRAPH_PREFIX_H
#define MV_GRAPH_PREFIX_H

#include "checker/graph/records.h"

/* How one request of a wait stands. */
typedef struct mv_readiness {
    bool is_ready, ends_early; /* the latter: a wait for all may end with it, and without the others */
    bool is_fresh;             /* it is ready in a way that is not asleep */
} mv_readiness;

typedef struct mv_prefix {
    bool (*holds)(void *context, int event); /* never asked about MV_NEVER */
    void *context;
    int settled_before;   /* every event with a lower number is in it; this never falls while cursors are kept */
    bool others_may_wait; /* a message that is cancelled, or taken out of order, could have been taken first */
    bool loses_messages;  /* see inject/losses.h */
    /* Optional, for a library that does less than it may. */
    mv_readiness (*readiness)(const struct mv_prefix *prefix, const mv_wait_record *wait, const mv_entry *entry);
} mv_prefix;

static inline bool mv_prefix_holds(const mv_prefix *prefix, int event) {
    return event != MV_NEVER && prefix->holds(prefix->context, event);
}

/* Without a prefix, by now. */
static inline bool mv_has_happened(const mv_prefix *prefix, int event) {
    return prefix ? mv_prefix_holds(prefix, event) : event != MV_NEVER;
}

#endif
