/* Weighted max-min fairness: all rates rise together, each in proportion to its consumer's share, until the consumer
 * is at its bound or one of its resources is full. */
#ifndef MV_SHARING_H
#define MV_SHARING_H

#include "base/list.h"
#include "sim/agenda.h"

/* All zeroes but the capacity is an unused one. */
typedef struct mv_resource {
    double capacity;
    mv_list uses;
    uint64_t reached_in; /* the latest call of mv_sharing_settle that has looked at it */
    bool has_changed, has_newcomer;
    /* While rates are being found: */
    int rising;          /* its consumers that have no rate yet */
    double left, demand; /* what the others leave, and what these take for each unit of level */
    mv_alarm level;      /* its time is a level: at most that at which the resource fills */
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
    bool is_rising;
    uint64_t reached_in;
} mv_consumer;

void mv_sharing_join(mv_consumer *consumer);
void mv_sharing_leave(mv_consumer *consumer);
/* After consumers have joined or left. `changing` is told of each new rate before the consumer gets it. */
void mv_sharing_settle(void (*changing)(mv_consumer *consumer, double rate));

#endif
