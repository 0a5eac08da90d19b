/* Which ranks die, and where: the loop around the search for --fail-ranks.
 *
 * A rank can die before it starts an operation, and while it waits. Points between which it has done nothing that
 * another rank could notice count as one, and a victim is a rank with the number of its point. The whole tree of
 * choices is searched without a victim, then once for each point that was seen in it, and so on for further ones. */
#ifndef MV_INJECT_DEATHS_H
#define MV_INJECT_DEATHS_H

#include "checker/graph/records.h"

void mv_deaths_begin(void);
/* The running rank is at a point, in a call on that communicator. If it is to die there, this never returns. */
void mv_deaths_at_point(mv_context *context);
/* At a standstill. A victim that has come to its point dies once no survivor's handler is fatal. False if none does. */
bool mv_deaths_strike(void);
/* After an execution that was part of the search. */
void mv_deaths_note_points(void);
/* How much of the whole search is done, given that much of the present tree. */
double mv_deaths_fraction(double of_tree);

#endif
