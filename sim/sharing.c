/* Rates are fair when each consumer is at its bound or has a bottleneck: a full resource on which no other has a higher
 * level. A change is repaired where it happens. A newcomer starts at its bound; a resource with too much load lowers
 * its highest consumers, and becomes their bottleneck; a bottleneck with room raises those that it holds. Either
 * disturbs their other resources, and goes no further than rates do change.
 *
 * Resources take their turns by rising level. A turn concerns no lower level, so one that raises nothing is final. */
#include "sim/sharing.h"

#include "base/prefetch.h"

#include <math.h>

/* Levels and rates that differ by less are the same. */
#define ROUNDING 1e-12

enum { WARMED_AT_ONCE = 16 };

#define USE_AT(link) MV_CONTAINER(link, mv_use, in_resource)

static struct {
    MV_ARRAY(mv_resource *) in_doubt; /* that may need a turn */
    MV_ARRAY(mv_consumer *) changed;  /* NULL for one that has left */
    uint64_t round;
    mv_agenda turns;
} sharing;

static bool exceeds(double value, double other) {
    return value > other * (1 + ROUNDING);
}

static double level_of_turn(const mv_resource *resource) {
    return resource->held > 0 ? MV_MIN(resource->fills_at, resource->level) : resource->fills_at;
}

static void queue(mv_resource *resource) {
    resource->is_queued = true;
    mv_agenda_set(&sharing.turns, &resource->turn, level_of_turn(resource));
}

static bool may_need_turn(const mv_resource *resource) {
    return resource->held > 0 || exceeds(resource->load, resource->capacity);
}

/* This takes constant time, however many consumers the resource has. */
static inline void add_load(mv_resource *resource, double more) {
    resource->load += more;
    resource->is_exact = false;
    if (resource->is_in_doubt || (resource->is_queued && more <= 0))
        return;
    if (resource->is_queued && resource->demand > 0) {
        resource->fills_at -= more / resource->demand;
        queue(resource);
    } else if (may_need_turn(resource)) {
        resource->is_in_doubt = true;
        MV_PUSH(sharing.in_doubt, resource);
    }
}

static void set_bottleneck(mv_consumer *consumer, mv_resource *bottleneck) {
    if (consumer->bottleneck) {
        consumer->bottleneck->held--;
        consumer->bottleneck->is_exact = false;
    }
    consumer->bottleneck = bottleneck;
    if (bottleneck)
        bottleneck->held++;
}

/* `cause` sums its own load. */
static inline void allow(mv_consumer *consumer, double rate, const mv_resource *cause) {
    double more = rate - consumer->allowed;
    consumer->allowed = rate;
    for (const mv_use *use = consumer->uses; use < consumer->uses + consumer->use_count; use++)
        if (use->resource != cause)
            add_load(use->resource, use->weight * more);
    if (consumer->changed_at)
        return;
    MV_PUSH(sharing.changed, consumer);
    consumer->changed_at = sharing.changed.count;
}

void mv_sharing_join(mv_consumer *consumer) {
    for (mv_use *use = consumer->uses; use < consumer->uses + consumer->use_count; use++) {
        use->consumer = consumer;
        mv_list_append(&use->resource->uses, &use->in_resource);
        if (use->weight * consumer->bound > use->resource->capacity)
            consumer->bound = use->resource->capacity / use->weight;
    }
    allow(consumer, consumer->bound, NULL);
}

void mv_sharing_leave(mv_consumer *consumer) {
    set_bottleneck(consumer, NULL);
    if (consumer->changed_at)
        sharing.changed.items[consumer->changed_at - 1] = NULL;
    for (mv_use *use = consumer->uses; use < consumer->uses + consumer->use_count; use++) {
        mv_list_remove(&use->resource->uses, &use->in_resource);
        if (use->resource->uses.first)
            add_load(use->resource, -use->weight * consumer->allowed);
        else
            use->resource->load = 0;
    }
}

/* The rate that the consumer could have but for that resource, as far as is known. */
static double ceiling_on(const mv_resource *resource, const mv_consumer *consumer) {
    return consumer->bottleneck == resource ? consumer->bound : consumer->allowed;
}

/* A step of Newton's method, which never gives more than the level at which the resource fills. It takes the consumers
 * whose ceilings lie up to `fills_at` to stay there, and the others to rise. True if that holds for the result too. */
static bool approach_level(mv_resource *resource, bool is_below) {
    double left = resource->capacity, demand = 0, highest_staying = 0, lowest_rising = INFINITY;
    MV_LIST_EACH (link, &resource->uses) {
        const mv_use *use = USE_AT(link);
        double ceiling = ceiling_on(resource, use->consumer), level = ceiling / use->consumer->share;
        if (level <= resource->fills_at) {
            left -= use->weight * ceiling;
            highest_staying = MV_MAX(highest_staying, level);
        } else {
            demand += use->weight * use->consumer->share;
            lowest_rising = MV_MIN(lowest_rising, level);
        }
    }
    bool all_fit = is_below || left >= -ROUNDING * resource->capacity;
    double found = demand > 0 ? MV_MAX(left, 0) / demand : all_fit ? INFINITY : 0;
    resource->fills_at = is_below ? MV_MAX(found, resource->fills_at) : found;
    resource->demand = demand;
    return demand > 0 ? resource->fills_at < lowest_rising && !exceeds(highest_staying, resource->fills_at) : all_fit;
}

/* Infinite if all its consumers fit. */
static void find_level(mv_resource *resource) {
    resource->fills_at = resource->held > 0 ? resource->level * (1 + ROUNDING) : 0;
    for (bool is_below = resource->held == 0; !approach_level(resource, is_below);)
        is_below = true;
    resource->is_exact = true;
}

/* Rounding must not make two resources undo each other's work for ever. */
static double take_level(mv_resource *resource) {
    bool rises = resource->held > 0 && exceeds(resource->fills_at, resource->level);
    if (resource->final_in != sharing.round || resource->fills_at < resource->level)
        resource->level = resource->fills_at;
    if (!rises)
        resource->final_in = sharing.round;
    return resource->level;
}

static void fill(mv_resource *resource) {
    double level = take_level(resource), load = 0;
    MV_LIST_EACH (link, &resource->uses) {
        mv_consumer *consumer = USE_AT(link)->consumer;
        double rate = MV_MIN(consumer->share * level, consumer->bound);
        if (exceeds(consumer->allowed, rate)) {
            set_bottleneck(consumer, resource);
            allow(consumer, rate, resource);
        } else if (consumer->bottleneck == resource) {
            if (rate == consumer->bound)
                set_bottleneck(consumer, NULL);
            if (exceeds(rate, consumer->allowed))
                allow(consumer, rate, resource);
        }
        load += USE_AT(link)->weight * consumer->allowed;
    }
    resource->load = load;
}

/* Goes down several lists side by side, so that their misses of the cache overlap. */
static void warm_consumers(mv_resource *const *resources) {
    enum { DEEPEST = 16 };
    const mv_link *next[WARMED_AT_ONCE];
    for (int i = 0; i < WARMED_AT_ONCE; i++)
        next[i] = resources[i]->uses.first;
    for (int depth = 0, found = 1; found > 0 && depth < DEEPEST; depth++) {
        found = 0;
        for (int i = 0; i < WARMED_AT_ONCE; i++) {
            if (!next[i])
                continue;
            mv_prefetch(USE_AT(next[i])->consumer, sizeof(mv_consumer));
            next[i] = next[i]->next;
            found++;
        }
    }
}

static void clear_doubts(void) {
    for (int i = 0; i < sharing.in_doubt.count; i++) {
        mv_resource *resource = sharing.in_doubt.items[i];
        if (i % WARMED_AT_ONCE == 0 && i + WARMED_AT_ONCE <= sharing.in_doubt.count)
            warm_consumers(sharing.in_doubt.items + i);
        resource->is_in_doubt = false;
        if (may_need_turn(resource)) {
            find_level(resource);
            queue(resource);
        }
    }
    sharing.in_doubt.count = 0;
}

static void take_turn(mv_resource *resource) {
    resource->is_queued = false;
    if (!may_need_turn(resource))
        return;
    if (!resource->is_exact)
        find_level(resource);
    if (level_of_turn(resource) > mv_agenda_next_time(&sharing.turns) * (1 + ROUNDING))
        queue(resource);
    else
        fill(resource);
}

void mv_sharing_settle(void (*changing)(mv_consumer *consumer, double rate)) {
    sharing.round++;
    clear_doubts();
    for (mv_alarm *first; (first = mv_agenda_first(&sharing.turns)); clear_doubts()) {
        mv_agenda_cancel(&sharing.turns, first);
        take_turn(MV_CONTAINER(first, mv_resource, turn));
    }
    for (int i = 0; i < sharing.changed.count; i++) {
        mv_consumer *consumer = sharing.changed.items[i];
        if (!consumer)
            continue;
        consumer->changed_at = 0;
        if (fabs(consumer->allowed - consumer->rate) > consumer->allowed * ROUNDING) {
            changing(consumer, consumer->allowed);
            consumer->rate = consumer->allowed;
        }
    }
    sharing.changed.count = 0;
}
