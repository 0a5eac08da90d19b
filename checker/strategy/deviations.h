/* The depth-first search, bounded to the executions that leave branch 0 at no more than so many choices; the position
 * says how many. */
#ifndef MV_STRATEGY_DEVIATIONS_H
#define MV_STRATEGY_DEVIATIONS_H

#include "checker/strategy/strategy.h"

extern const mv_strategy mv_deviating_strategy;

/* After an execution, of which it is given whether it has polled: whether its backtrack points are of any use. */
bool mv_deviations_need_analysis(bool has_polled);
/* After that. Drops the nodes past the bound, and returns whether they, or the polls, had further branches. */
bool mv_deviations_end(bool has_polled);

#endif
