/* Finds backtrack points, as dynamic partial-order reduction does (Flanagan and Godefroid, 2005).
 *
 * Take a choice out of the finished execution, with its causal future. If the prefix that is left offers it an
 * alternative outside its sleep set, its node gets one more branch, in which it waits for such a one. */
#ifndef MV_EXPLORE_BACKTRACK_H
#define MV_EXPLORE_BACKTRACK_H

void mv_find_backtrack_points(void);

#endif
