/* The sets of requests with which a wait may end. Those that hold only `sleep_set` entries are explored elsewhere. */
#ifndef MV_SUBSETS_H
#define MV_SUBSETS_H

#include "checker/graph/records.h"

/* How many there are to try. With more than ten ready requests it is a covering family, and *bounded is set:
 * all, each alone, all but each, and each prefix. */
int mv_subset_count(const mv_wait_record *wait, bool *bounded);
/* Sets `chosen` in the entries. The first subset is the largest. */
void mv_subset_choose(mv_wait_record *wait, int index);

#endif
