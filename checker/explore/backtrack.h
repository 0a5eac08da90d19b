/* Finds backtrack points, as dynamic partial-order reduction does (Flanagan and Godefroid, 2005).
 *
 * Take a choice out of the finished execution, with its causal future. If the prefix that is left offers it an
 * alternative outside its sleep set, its node gets one more branch, in which it waits for such a one. */
#ifndef MV_EXPLORE_BACKTRACK_H
#define MV_EXPLORE_BACKTRACK_H

#include "checker/graph/happens_before.h"

void mv_find_backtrack_points(void);
/* For as many of the choices on the path as fit, from that one on. */
void mv_begin_futures_of_choices(mv_causal_futures *futures, int first);

#endif
