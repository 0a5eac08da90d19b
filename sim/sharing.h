/* Weighted max-min fairness: all rates rise together, each in proportion to its consumer's share, until the consumer
 * is at its bound or one of its resources is full. A rate over its share is a level. */
#ifndef MV_SHARING_H
#define MV_SHARING_H

#include "base/list.h"
#include "sim/agenda.h"

/* All zeroes but the capacity is an unused one. */
typedef struct mv_resource {
    double capacity, load;
    mv_list uses;
    int held; /* the consumers whose bottleneck it is */
    bool is_in_doubt, is_queued, is_exact;
    double level;      /* of those */
    uint64_t final_in; /* the call of mv_sharing_settle in which that can rise no more */
    /* While it is queued: at most the level at which it fills, and at most what its load grows by for each unit of
     * level below that. */
    double fills_at, demand;
    mv_alarm turn; /* its time is a level */
} mv_resource;

typedef struct mv_use {
    mv_resource *resource;
    double weight; /* the part of the consumer's rate that the resource bears */
    struct mv_consumer *consumer;
    mv_link in_resource;
} mv_use;

typedef struct mv_consumer {
    double share, bound;
    double rate;  /* the result; 0 until it has one */
    mv_use *uses; /* at least one, and at most one of a resource */
    int use_count;
    /* The rest starts as zeroes. */
    int changed_at;          /* 1 + its place among those whose rate may be out of date */
    double allowed;          /* the rate that its resources count */
    mv_resource *bottleneck; /* NULL if it is at its bound */
} mv_consumer;

void mv_sharing_join(mv_consumer *consumer);
void mv_sharing_leave(mv_consumer *consumer);
/* After consumers have joined or left. `changing` is told of each new rate before the consumer gets it. */
void mv_sharing_settle(void (*changing)(mv_consumer *consumer, double rate));

#endif
