/* Globals that count a rank's polls. They would keep all later states apart, so states that differ in nothing else are
 * taken for one, under the bound `polls`. */
#ifndef MV_LOCAL_COUNTERS_H
#define MV_LOCAL_COUNTERS_H

#include "base/alloc.h"

#include <stdint.h>

typedef struct mv_counter {
    uint32_t *address;
    uint32_t value, step;
} mv_counter;

typedef MV_ARRAY(mv_counter) mv_counters;

/* Call it at the same poll in successive rounds of a loop, numbered from 0. `suspects` keeps what has grown evenly. */
void mv_counters_narrow(mv_counters *suspects, int round);
/* Takes in the suspects, and empties them. */
void mv_counters_adopt(mv_counters *known, mv_counters *suspects);
/* The first zeroes them, and gives a hash of their values. */
uint64_t mv_counters_hide(mv_counters *known);
void mv_counters_show(const mv_counters *known);
/* Of the values that were hidden last. */
uint64_t mv_counters_total(const mv_counters *known);

#endif
