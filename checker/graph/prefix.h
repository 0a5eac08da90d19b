/* What a receive or a probe could take in a prefix of the recorded execution: a part that holds its events' causes. */
#ifndef MV_GRAPH_PREFIX_H
#define MV_GRAPH_PREFIX_H

#include "checker/graph/records.h"

typedef struct mv_prefix {
    bool (*holds)(void *context, int event); /* never asked about MV_NEVER */
    void *context;
    int settled_before;    /* every event with a lower number is in it; this never falls while cursors are kept */
    bool cancels_may_wait; /* a cancelled message counts as one that could have been taken first */
} mv_prefix;

typedef struct mv_asker {
    mv_mailbox *mailbox;
    mv_envelope pattern;
    int ops_before;                 /* the owner's receives among so many operations come first */
    mv_op_record *const *sleep_set; /* messages to pass over; may be NULL */
} mv_asker;

static inline bool mv_prefix_holds(const mv_prefix *prefix, int event) {
    return event != MV_NEVER && prefix->holds(prefix->context, event);
}

static inline mv_asker mv_asker_of_receive(const mv_op_record *receive) {
    return (mv_asker){receive->mailbox, receive->envelope, receive->order, receive->sleep_set};
}

static inline mv_asker mv_asker_of_probe(const mv_wait_record *probe) {
    return (mv_asker){probe->mailbox, probe->pattern, probe->receives_before, probe->sleep_set};
}

/* Before a series of questions. */
void mv_offers_rewind(void);
/* NULL if there is none. */
mv_op_record *mv_offer_in(const mv_prefix *prefix, const mv_asker *asker);

#endif
