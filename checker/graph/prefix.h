/* What a receive or a probe could take in a part of the recorded execution: one that holds the causes of its events. */
#ifndef MV_GRAPH_PREFIX_H
#define MV_GRAPH_PREFIX_H

#include "checker/graph/records.h"

typedef struct mv_part {
    bool (*holds)(void *context, int event); /* never asked about MV_NEVER */
    void *context;
    int settled_before;    /* every event with a lower number is in it; this never falls while cursors are kept */
    bool cancels_may_wait; /* a cancelled message counts as one that could have been taken first */
} mv_part;

typedef struct mv_asker {
    mv_mailbox *mailbox;
    mv_envelope pattern;
    int acts_before;      /* the owner's receives among so many operations come first */
    mv_act *const *tried; /* messages to pass over; may be NULL */
} mv_asker;

static inline bool mv_part_holds(const mv_part *part, int event) {
    return event != MV_NEVER && part->holds(part->context, event);
}

static inline mv_asker mv_asker_of_receive(const mv_act *receive) {
    return (mv_asker){receive->mailbox, receive->envelope, receive->order, receive->tried};
}

static inline mv_asker mv_asker_of_probe(const mv_question *probe) {
    return (mv_asker){probe->mailbox, probe->pattern, probe->receives_before, probe->tried};
}

/* Before a series of questions. */
void mv_offers_rewind(void);
/* NULL if there is none. */
mv_act *mv_offer_in(const mv_part *part, const mv_asker *asker);

#endif
