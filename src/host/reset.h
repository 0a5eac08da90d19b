/* Running the program again and again in one process, by putting everything back in between.
 *
 * From the checkpoint on, each copy allocates from a heap of its own. A reset drops those heaps and the execution's
 * memory, clears the stacks, restores the data of the C and C++ runtimes, closes the files that were opened and
 * ends the processes that were started. */
#ifndef MV_RESET_H
#define MV_RESET_H

#include <stdbool.h>

void mv_host_checkpoint(void);
/* False if the program has done what cannot be undone; the process is then of no further use. */
bool mv_host_reset(void);
void mv_forbid_reset(void);
/* Whether that is known already. */
bool mv_reset_is_spoilt(void);
/* For host/rewind.h: whether the program has a descriptor; and what a reset does outside of memory. */
bool mv_reset_has_descriptors(void);
bool mv_reset_outside(bool closes_descriptors);

#endif
