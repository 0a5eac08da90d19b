/* What can happen at a pending choice: now, or in any prefix of the recorded execution.
 *
 * Branching asks about now, which is a prefix of NULL. The search for backtrack points asks about the execution without
 * the choice's causal future, and the deadlock replay about as much of it as an unhelpful library would get through. */
#ifndef MV_ALTERNATIVES_H
#define MV_ALTERNATIVES_H

#include "checker/explore/overtaking.h"

/* A receive, or else a wait of that rank. */
typedef struct mv_pending {
    const mv_op_record *receive;
    const mv_wait_record *wait;
    int rank;
    bool wakes_all; /* the sleep set is to be ignored */
} mv_pending;

typedef struct mv_alternatives {
    mv_offers messages; /* that it can take, in the order of their senders */
    mv_threats faults;  /* that a probe can fail of */
    bool can_complete;  /* a wait for requests can end; explore/subsets.h has the ways */
} mv_alternatives;

/* Those that are not asleep, with no more messages sought once there are so many. They last until the next call. */
mv_alternatives *mv_alternatives_of(const mv_prefix *prefix, mv_pending choice, int most);
/* Before each execution, and before a series of questions about prefixes. */
void mv_alternatives_begin(void);
void mv_alternatives_rewind(void);

/* The message from `source` that a receive or a probe may take now if none overtakes, asleep or not; or NULL. */
mv_op_record *mv_offer_in_order(const mv_asker *who, int source);
/* Whether it may take that message now, asleep or not. */
bool mv_is_offered(mv_asker who, const mv_op_record *send);

#endif
