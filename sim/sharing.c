/* A consumer's rate is its share times a level. The resource that fills at the lowest level fixes the rates of its
 * consumers, which can only raise the levels at which the other resources fill. So a change leaves alone
 * the consumers below the lowest level that it concerns, and those that no others connect it to. */
#include "sim/sharing.h"

#include <math.h>

/* Levels and rates that differ by less are the same. */
#define ROUNDING 1e-12

typedef MV_ARRAY(mv_resource *) resources;

static struct {
    resources changed, connected;
    uint64_t round;
    mv_agenda levels;
    int rising;
    double floor; /* the lowest level that the changes concern */
    void (*changing)(mv_consumer *consumer, double rate);
} sharing = {.floor = INFINITY};

static void note_change(mv_resource *resource) {
    if (!resource->has_changed)
        MV_PUSH(sharing.changed, resource);
    resource->has_changed = true;
}

void mv_sharing_join(mv_consumer *consumer) {
    for (mv_use *use = consumer->uses; use < consumer->uses + consumer->use_count; use++) {
        use->consumer = consumer;
        mv_list_append(&use->resource->uses, &use->in_resource);
        use->resource->has_newcomer = true;
        note_change(use->resource);
    }
}

void mv_sharing_leave(mv_consumer *consumer) {
    sharing.floor = MV_MIN(sharing.floor, consumer->rate / consumer->share);
    for (mv_use *use = consumer->uses; use < consumer->uses + consumer->use_count; use++) {
        mv_list_remove(&use->resource->uses, &use->in_resource);
        if (use->resource->uses.first)
            note_change(use->resource);
    }
}

static void reach(mv_resource *resource) {
    if (resource->reached_in != sharing.round)
        MV_PUSH(sharing.connected, resource);
    resource->reached_in = sharing.round;
}

static void look_at(mv_consumer *consumer) {
    consumer->reached_in = sharing.round;
    consumer->is_rising = consumer->rate == 0 || consumer->rate >= sharing.floor * consumer->share;
    sharing.rising += consumer->is_rising;
    for (int i = 0; consumer->is_rising && i < consumer->use_count; i++)
        reach(consumer->uses[i].resource);
}

static void take_stock(mv_resource *resource) {
    resource->left = resource->capacity;
    resource->demand = 0;
    resource->rising = 0;
    MV_LIST_EACH (link, &resource->uses) {
        const mv_use *use = MV_CONTAINER(link, mv_use, in_resource);
        if (use->consumer->reached_in != sharing.round)
            look_at(use->consumer);
        resource->rising += use->consumer->is_rising;
        if (use->consumer->is_rising)
            resource->demand += use->weight * use->consumer->share;
        else
            resource->left -= use->weight * use->consumer->rate;
    }
}

static void fix(mv_consumer *consumer, double rate) {
    consumer->is_rising = false;
    sharing.rising--;
    for (const mv_use *use = consumer->uses; use < consumer->uses + consumer->use_count; use++) {
        use->resource->left -= use->weight * rate;
        use->resource->demand -= use->weight * consumer->share;
        use->resource->rising--;
    }
    if (fabs(rate - consumer->rate) <= rate * ROUNDING)
        return;
    sharing.changing(consumer, rate);
    consumer->rate = rate;
}

/* Fixes the consumers that reach their bounds below this level, and sums the demand of the others afresh, since
 * subtraction loses digits. */
static void fix_bounded(mv_resource *resource, double level) {
    double demand = 0;
    MV_LIST_EACH (link, &resource->uses) {
        const mv_use *use = MV_CONTAINER(link, mv_use, in_resource);
        if (use->consumer->is_rising && use->consumer->bound <= use->consumer->share * level)
            fix(use->consumer, use->consumer->bound);
        else if (use->consumer->is_rising)
            demand += use->weight * use->consumer->share;
    }
    resource->demand = demand;
}

static void fix_all(const mv_resource *resource, double level) {
    MV_LIST_EACH (link, &resource->uses) {
        mv_consumer *consumer = MV_CONTAINER(link, mv_use, in_resource)->consumer;
        if (consumer->is_rising)
            fix(consumer, consumer->share * level);
    }
}

/* Rounding must not make a resource wait its turn again for nothing. */
static bool fills_above(const mv_resource *resource, double level) {
    return resource->demand > 0 && resource->left > resource->demand * level * (1 + ROUNDING);
}

static void fill(mv_resource *lowest) {
    double level = lowest->level.time;
    if (lowest->rising > 0 && !fills_above(lowest, level))
        fix_bounded(lowest, level);
    if (lowest->rising > 0 && fills_above(lowest, level))
        mv_agenda_set(&sharing.levels, &lowest->level, lowest->left / lowest->demand);
    else if (lowest->rising > 0)
        fix_all(lowest, level);
}

/* Takes in all that rising consumers connect to `start`, and fills those resources, lowest level first. A level only
 * goes up as others fill, so each is brought up to date when its turn comes. */
static void share_out(mv_resource *start) {
    sharing.connected.count = 0;
    reach(start);
    for (int i = 0; i < sharing.connected.count; i++) {
        mv_resource *each = sharing.connected.items[i];
        take_stock(each);
        if (each->rising > 0)
            mv_agenda_set(&sharing.levels, &each->level, MV_MAX(each->left / each->demand, sharing.floor));
    }
    while (sharing.rising > 0) {
        mv_alarm *lowest = mv_agenda_first(&sharing.levels);
        mv_agenda_cancel(&sharing.levels, lowest);
        fill(MV_CONTAINER(lowest, mv_resource, level));
    }
    mv_agenda_clear(&sharing.levels);
}

/* The level at which it would fill if none of its consumers were held back elsewhere. */
static double lowest_level_of(const mv_resource *resource) {
    double demand = 0;
    MV_LIST_EACH (link, &resource->uses) {
        const mv_use *use = MV_CONTAINER(link, mv_use, in_resource);
        demand += use->weight * use->consumer->share;
    }
    return resource->capacity / demand;
}

void mv_sharing_settle(void (*changing)(mv_consumer *consumer, double rate)) {
    mv_resource **first = sharing.changed.items, **end = first + sharing.changed.count;
    sharing.changing = changing;
    sharing.round++;
    for (mv_resource **each = first; each < end; each++) {
        double level = (*each)->has_newcomer && (*each)->uses.first ? lowest_level_of(*each) : INFINITY;
        sharing.floor = MV_MIN(sharing.floor, level);
        (*each)->has_changed = (*each)->has_newcomer = false;
    }
    sharing.floor *= 1 - 1000 * ROUNDING;
    for (mv_resource **each = first; each < end; each++)
        if ((*each)->reached_in != sharing.round)
            share_out(*each);
    sharing.changed.count = 0;
    sharing.floor = INFINITY;
}
