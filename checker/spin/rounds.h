/* The default schedule's polls. Each waits until it can succeed. When nothing else can move, all that wait miss once,
 * which is a *round*. Only the exhaustive search and a replay let polls miss first instead; see polls.h. */
#ifndef MV_SPIN_ROUNDS_H
#define MV_SPIN_ROUNDS_H

#include <stdbool.h>

typedef struct mv_round_state {
    bool polls_wait;
    bool has_polled; /* while they do */
    int era;         /* grows with each round before which some rank has got anywhere */
} mv_round_state;

extern mv_round_state mv_rounds;

void mv_rounds_begin(void);
/* At a standstill. False if no poll waits. */
bool mv_miss_one_round(void);

#endif
