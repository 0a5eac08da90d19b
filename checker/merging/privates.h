/* The private part of a state: a rank's memory, its objects, and what it has done to files. */
#ifndef MV_MERGING_PRIVATES_H
#define MV_MERGING_PRIVATES_H

#include "checker/merging/standstill.h"

/* In each execution, once its world is there; and after the last. */
void mv_privates_begin(void);
void mv_privates_end(void);
/* At a standstill. `before` is from the standstill before it, since which the rank has done `deeds`. */
mv_private_state mv_private_state_of(int rank, const mv_private_state *before, uint64_t deeds);

#endif
