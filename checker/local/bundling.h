/* When the states of a lone rank are made into a bundle (bundles.h), and what follows when one must be taken apart. */
#ifndef MV_LOCAL_BUNDLING_H
#define MV_LOCAL_BUNDLING_H

#include "checker/local/state_set.h"

typedef struct mv_bundling {
    mv_state_set *states;
    long level;   /* of progress */
    int meetings; /* levels at which all states were alike in outline, since there has been only one */
    long runs, wasted_runs, not_before, patience;
    bool starts_over; /* the rank's exploration must */
} mv_bundling;

void mv_bundling_begin(mv_bundling *self, mv_state_set *states);
/* Before a state is taken from the frontier. It may change the frontier, and what is in place. */
void mv_bundling_look(mv_bundling *self);
/* As mv_solo_run, but NULL too if the rank has read a byte of a bundle. */
const mv_stop *mv_bundling_run(mv_bundling *self, int move, bool is_alone);
/* After each move. True if the state that was being left has been replaced by the members of a bundle, or if the
 * exploration starts over. A restore must follow. */
bool mv_bundling_settle(mv_bundling *self, const mv_state *from);

#endif
