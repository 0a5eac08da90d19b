#include "audit/order.h"

#include "base/hash.h"

typedef struct mv_period {
    bool has_ended;
    mv_point end;
} period;

typedef struct signal {
    const mv_access *flag; /* NULL if it has gone unseen, and so may come from any rank's latest access */
    uintptr_t low, high;
    mv_point from, to;
} signal;

typedef struct member {
    period *period; /* NULL until a store needs it */
    bool is_unwatched;
    mv_point acquired; /* its tick is 0 at first */
    uint64_t lapses;   /* that it has allowed for */
} member;

static struct {
    member *members;
    MV_ARRAY(signal) signals; /* in the order in which they were seen */
    mv_map seen;              /* for a flag and a rank, the flag's last tick */
    MV_ARRAY(mv_point) frontier;
    int unwatched;
    uint64_t lapses; /* times that a rank has been watched again */
} order;

void mv_order_forget(void) {
    order = (__typeof__(order)){0};
}

static member *own(void) {
    if (!order.members)
        order.members = MV_PER_RANK(member);
    return &order.members[mv_self->id];
}

mv_point mv_point_now(void) {
    return (mv_point){mv_self->id, mv_the_driver.ordering->moment(), mv_access_ticks};
}

static bool precedes(mv_point earlier, mv_point later) {
    return earlier.rank == later.rank ? earlier.tick <= later.tick
                                      : mv_the_driver.ordering->precedes_on(earlier.moment, later.rank, later.moment);
}

void mv_order_release(void) {
    if (own()->period)
        *own()->period = (period){true, mv_point_now()};
    own()->period = NULL;
}

void mv_order_acquire(void) {
    own()->acquired = mv_point_now();
}

uint64_t mv_order_synchronised(void) {
    return own()->acquired.tick;
}

const period *mv_period_now(void) {
    if (!own()->period)
        own()->period = MV_NEW(period);
    return own()->period;
}

bool mv_order_is_released(const mv_touch *store) {
    return store->in->has_ended && precedes(store->in->end, mv_point_now());
}

bool mv_order_is_acquired(const mv_touch *store) {
    return store->in->has_ended && own()->acquired.tick && precedes(store->in->end, own()->acquired);
}

void mv_order_see_flag(const mv_touch *flag, uintptr_t low, uintptr_t high) {
    uint64_t key = mv_hash_word(mv_hash_word((uintptr_t)flag, low), (uint64_t)mv_self->id);
    void *version = (void *)(uintptr_t)(flag->last_tick + 1);
    if (mv_map_get(&order.seen, key) == version)
        return;
    mv_map_put(&order.seen, key, version);
    MV_PUSH(order.signals,
            (signal){flag->access, low, high, {flag->began.rank, flag->began.moment, flag->last_tick}, mv_point_now()});
}

static void allow_for_any_flag(void) {
    mv_point now = mv_point_now();
    MV_PUSH(order.signals, (signal){.to = now});
    signal *before = order.signals.count > 1 ? &order.signals.items[order.signals.count - 2] : NULL;
    if (before && !before->flag && before->to.rank == now.rank && before->to.moment == now.moment)
        *before = order.signals.items[--order.signals.count];
    own()->lapses = order.lapses;
}

void mv_order_set_unwatched(bool is_unwatched) {
    if (own()->is_unwatched == is_unwatched)
        return;
    own()->is_unwatched = is_unwatched;
    order.unwatched += is_unwatched ? 1 : -1;
    order.lapses += !is_unwatched;
    if (!is_unwatched)
        allow_for_any_flag();
}

void mv_order_poll(void) {
    if (order.unwatched > 0 || own()->lapses != order.lapses)
        allow_for_any_flag();
}

static bool reaches_frontier(mv_point point) {
    for (int i = 0; i < order.frontier.count; i++)
        if (precedes(point, order.frontier.items[i]))
            return true;
    return false;
}

static void extend_frontier(mv_point point) {
    for (mv_point *each = order.frontier.items; each < order.frontier.items + order.frontier.count; each++) {
        if (each->rank == point.rank) {
            *each = (mv_point){point.rank, MV_MAX(each->moment, point.moment), MV_MAX(each->tick, point.tick)};
            return;
        }
    }
    MV_PUSH(order.frontier, point);
}

/* Goes back from the present. The frontier has the latest point of each rank from which flags lead here. */
bool mv_order_follows_by_flag(const mv_touch *earlier, uintptr_t low, uintptr_t high, bool is_lenient) {
    const mv_access *access = earlier->access;
    mv_point completion = {access->completer, access->moment, access->tick};
    order.frontier.count = 0;
    extend_frontier(mv_point_now());
    for (int i = order.signals.count - 1; i >= 0 && order.signals.items[i].to.tick >= earlier->began.tick; i--) {
        const signal *each = &order.signals.items[i];
        if ((!each->flag && !is_lenient) || !reaches_frontier(each->to))
            continue;
        bool is_flag = each->flag == access;
        if (!each->flag || (is_flag && each->low <= low && high <= each->high) ||
            (access->is_complete && precedes(completion, each->from)))
            return true;
        extend_frontier(each->from);
    }
    return false;
}

bool mv_order_follows_point(mv_point point) {
    mv_access over = {.is_complete = true, .completer = point.rank, .moment = point.moment, .tick = point.tick};
    return mv_order_follows_by_flag(&(mv_touch){.access = &over, .began = point}, 0, 0, true);
}
