/* What orders two accesses to a window, beside the synchronisation that the driver knows of. A rank that sees a flag in
 * memory follows all that was complete when the flag was set. And a store to a shared window reaches another rank only
 * if both synchronise their memory: the one after the store, the other after that. */
#ifndef MV_ORDER_H
#define MV_ORDER_H

#include "rma/access.h"

typedef struct mv_point {
    int rank, moment;
    uint64_t tick; /* see mv_access_ticks */
} mv_point;

/* An access, with what is known of its order. */
typedef struct mv_touch {
    const mv_access *access;
    mv_point began;
    uint64_t last_tick;         /* of a loop's accesses */
    const struct mv_period *in; /* for a store to a shared window: from one synchronisation of memory to the next */
} mv_touch;

/* Ranges of addresses are those at which two accesses meet. */
void mv_order_forget(void);
mv_point mv_point_now(void);

/* The running rank's stores so far become visible to others; and those of others to it. */
void mv_order_release(void);
void mv_order_acquire(void);
/* The tick of the latter, or 0. */
uint64_t mv_order_synchronised(void);
const struct mv_period *mv_period_now(void);

/* The running rank sees what the touch has written there. */
void mv_order_see_flag(const mv_touch *flag, uintptr_t low, uintptr_t high);
/* From now on the running rank's loads and stores are not seen, or they are again. It may use flags meanwhile. */
void mv_order_set_unwatched(bool is_unwatched);
/* It reads what may be a flag, which a rank that was not watched may have set. */
void mv_order_poll(void);

/* Does the running rank follow the touch by way of a flag? With `is_lenient`, also by one that may have gone unseen. */
bool mv_order_follows_by_flag(const mv_touch *earlier, uintptr_t low, uintptr_t high, bool is_lenient);
/* The same, leniently, for a point. */
bool mv_order_follows_point(mv_point point);
/* For a store to a shared window: whether its rank has released it, before the running one's present or acquisition. */
bool mv_order_is_released(const mv_touch *store);
bool mv_order_is_acquired(const mv_touch *store);

#endif
