/* An intrusive set of intervals, in which those that meet a given one are found in logarithmic time. It is a treap that
 * is ordered by the low ends, and knows how high each subtree reaches. NULL is the empty set. */
#ifndef MV_INTERVALS_H
#define MV_INTERVALS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct mv_interval {
    uintptr_t low, high;
    uint64_t serial; /* unique in its set */
    uintptr_t reach;
    struct mv_interval *children[2];
} mv_interval;

/* These return the new set. */
mv_interval *mv_intervals_insert(mv_interval *set, mv_interval *interval);
mv_interval *mv_intervals_remove(mv_interval *set, const mv_interval *interval);

/* The lowest one that meets the range and that `accepts` says yes to; or NULL. */
mv_interval *mv_intervals_find(mv_interval *set, uintptr_t low, uintptr_t high,
                               bool (*accepts)(mv_interval *interval, void *context), void *context);

#endif
