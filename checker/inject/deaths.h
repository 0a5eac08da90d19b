/* Which ranks die, and where: the choices of --fail-ranks.
 *
 * A rank can die before it starts an operation, and while it waits. Points between which it has done nothing that
 * another rank could notice count as one. Each rank has a choice at the start of an execution, with a branch for every
 * point that it has been seen to reach. It comes so early because a death can fail operations that began before it. */
#ifndef MV_INJECT_DEATHS_H
#define MV_INJECT_DEATHS_H

#include "checker/graph/records.h"

void mv_deaths_begin(void);
/* The same for a process that has just been spawned. */
void mv_deaths_choose_for(int rank);
/* The running rank is at a point, in a call on that communicator. If it is to die there, this never returns. */
void mv_deaths_at_point(mv_context *context);
/* At a standstill. A victim that has come to its point dies once no survivor's handler is fatal. False if none does. */
bool mv_deaths_strike(void);
/* After an execution that was part of the search. */
void mv_find_points_to_die(void);

#endif
