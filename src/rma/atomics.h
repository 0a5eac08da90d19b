/* Under a protocol that orders accesses: the order of the atomic operations that start at one address.
 *
 * Each holds that address's lock while it takes effect, and those that commute share it. One that only repeats what its
 * rank last did there, and changed nothing, is a poll for a change: if it misses, it has the same result as before. */
#ifndef MV_ATOMICS_H
#define MV_ATOMICS_H

#include "rma/window.h"

typedef struct mv_atomic_turn {
    const mv_window *window;
    int target;
    mv_data data;
    bool fetches, writes, commutes;
    uint64_t deed; /* a hash of the operation with its operands */
    struct mv_atomic_queue *queue;
    mv_atomicity atomicity;
    int number, ticket; /* see mv_ordering.delays */
    struct mv_delay *delay;
    void *result;    /* of one that fetches, if that is in one piece; or NULL */
    bool is_peek;    /* a read that takes no turn; see mv_ordering.may_peek */
    bool has_peeked; /* its rank has, at all the values before */
} mv_atomic_turn;

/* Fills in the queue. */
void mv_atomic_find_queue(mv_atomic_turn *turn);
/* Whether the window's hint accumulate_ordering keeps it after an operation of the same rank that it overlaps. */
bool mv_atomic_must_follow(const mv_atomic_turn *turn, bool earlier_fetches, bool earlier_writes);
/* Whether it is what its rank last did there, without changing anything. One that is delayed is never that. */
bool mv_atomic_may_repeat(const mv_atomic_turn *turn);
/* NULL if the operation is to take effect now. Otherwise the bytes that it has found once more, and it is over. */
const char *mv_atomic_begin(mv_atomic_turn *turn);
/* `found` is what it has fetched, or NULL. */
void mv_atomic_end(const mv_atomic_turn *turn, mv_access *access, bool has_changed, const char *found);
/* For one that has missed. The access is only for its completion to be noted in. */
mv_access *mv_atomic_end_repeat(const mv_atomic_turn *turn);
/* A put, an accumulate from another address or a plain store may have changed the target's memory. */
void mv_atomics_note_writes(const mv_window *window, int target);
/* The running rank takes this memory out of the window. */
void mv_atomics_forget(const mv_window *window, mv_region memory);

#endif
