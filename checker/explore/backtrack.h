/* Finds the choices that could have gone otherwise by waiting.
 *
 * Take a choice out of the finished execution, with all that follows from it. If the rest offers it an alternative
 * that it has not tried, its node gets one more branch, in which it waits for such a one. */
#ifndef MV_EXPLORE_BACKTRACK_H
#define MV_EXPLORE_BACKTRACK_H

void mv_find_late_alternatives(void);

#endif
