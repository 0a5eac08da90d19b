/* A consumer's rate is its share times a level. The resource that fills at the lowest level fixes the rates of its
 * consumers, which can only raise the levels at which the other resources fill. */
#include "sim/fluid/sharing.h"

typedef MV_ARRAY(mv_resource *) resources;

static struct {
    resources changed, connected;
    uint64_t round;
    mv_agenda levels;
    int rising;
    void (*set_rate)(mv_consumer *consumer, double rate);
} sharing;

static void note_change(mv_resource *resource) {
    if (!resource->has_changed)
        MV_PUSH(sharing.changed, resource);
    resource->has_changed = true;
}

void mv_sharing_join(mv_consumer *consumer) {
    for (mv_use *use = consumer->uses; use < consumer->uses + consumer->use_count; use++) {
        use->consumer = consumer;
        mv_list_append(&use->resource->uses, &use->in_resource);
        note_change(use->resource);
    }
}

void mv_sharing_leave(mv_consumer *consumer) {
    for (mv_use *use = consumer->uses; use < consumer->uses + consumer->use_count; use++) {
        mv_list_remove(&use->resource->uses, &use->in_resource);
        if (use->resource->uses.first)
            note_change(use->resource);
    }
}

static void reach(mv_resource *resource) {
    if (resource->reached_in == sharing.round)
        return;
    resource->reached_in = sharing.round;
    resource->left = resource->capacity;
    resource->demand = 0;
    resource->rising = 0;
    MV_PUSH(sharing.connected, resource);
}

static void add_demands(mv_consumer *consumer) {
    consumer->reached_in = sharing.round;
    consumer->is_rising = true;
    sharing.rising++;
    for (const mv_use *use = consumer->uses; use < consumer->uses + consumer->use_count; use++) {
        reach(use->resource);
        use->resource->demand += use->weight * consumer->share;
        use->resource->rising++;
    }
}

static void find_connected(mv_resource *start) {
    sharing.connected.count = 0;
    reach(start);
    for (int i = 0; i < sharing.connected.count; i++) {
        MV_LIST_EACH (link, &sharing.connected.items[i]->uses) {
            mv_consumer *consumer = MV_CONTAINER(link, mv_use, in_resource)->consumer;
            if (consumer->reached_in != sharing.round)
                add_demands(consumer);
        }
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
    sharing.set_rate(consumer, rate);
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
    return resource->demand > 0 && resource->left > resource->demand * level * (1 + 1e-12);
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

static void share_out(mv_resource *start) {
    find_connected(start);
    for (int i = 0; i < sharing.connected.count; i++) {
        mv_resource *each = sharing.connected.items[i];
        mv_agenda_set(&sharing.levels, &each->level, each->left / each->demand);
    }
    while (sharing.rising > 0) {
        mv_alarm *lowest = mv_agenda_first(&sharing.levels);
        mv_agenda_cancel(&sharing.levels, lowest);
        fill(MV_CONTAINER(lowest, mv_resource, level));
    }
    mv_agenda_clear(&sharing.levels);
}

void mv_sharing_settle(void (*set_rate)(mv_consumer *consumer, double rate)) {
    sharing.set_rate = set_rate;
    sharing.round++;
    for (int i = 0; i < sharing.changed.count; i++) {
        mv_resource *changed = sharing.changed.items[i];
        changed->has_changed = false;
        if (changed->uses.first && changed->reached_in != sharing.round)
            share_out(changed);
    }
    sharing.changed.count = 0;
}
