/* Atomic operations on a window that take effect as late as MPI allows, in the call that completes them.
 *
 * Each has a branch for that once an execution has shown that another rank's operation could overtake it. One is
 * delayed in an execution, which is enough to expose a missing flush. */
#ifndef MV_DELAYS_H
#define MV_DELAYS_H

#include <stdbool.h>

/* For mv_ordering.delays and mv_ordering.overtaken. */
bool mv_choose_to_delay(int *ticket);
void mv_note_overtaken(int ticket);

#endif
