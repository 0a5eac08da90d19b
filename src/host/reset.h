/* Running the program again and again in one process, by putting everything back in between.
 *
 * From the checkpoint on, each copy allocates from a heap of its own. A reset drops those heaps and the execution's
 * memory, clears the stacks, restores the data of the C and C++ runtimes, and closes the files that were opened. */
#ifndef MV_RESET_H
#define MV_RESET_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

void mv_host_checkpoint(void);
/* False if the program has done what cannot be undone; the process is then of no further use. */
bool mv_host_reset(void);
/* Adds the running copy's heap to a hash. */
uint64_t mv_host_hash_heap(uint64_t hash);
/* What is still in stdout's buffer at a switch is thrown away. */
void mv_host_drop_output(void);

/* The copy that is running in that process, or in this one after so long, ends as MV_INTERRUPTED. */
void mv_host_interrupt(pid_t process);
void mv_host_interrupt_after(double seconds);
/* From now on a debugger is stopped where a copy comes to a bad end, and at each mv_host_break. */
void mv_host_use_debugger(void);
void mv_host_break(const char *reason);

#endif
