/* A depth-first search of whole executions, each of which ends as soon as it comes to a state that has been searched.
 * So steps add up wherever the ranks' states meet again, even if what they send in between depends on the order.
 *
 * It is the second part of an attempt (local/attempt.h). It has the tree of the usual search, but that every poll is a
 * choice; and it gives up where it saves nothing, or falls behind. */
#ifndef MV_MERGING_SEARCH_H
#define MV_MERGING_SEARCH_H

typedef struct mv_merging_totals {
    long executions, merged;
} mv_merging_totals;

/* On one machine, by that time. It has covered all unless the attempt fails, and leaves the path as it is. */
void mv_search_and_merge(double deadline, mv_merging_totals *totals);

#endif
