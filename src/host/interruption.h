/* Stopping a copy from outside: for good when its time is up, or for a debugger. */
#ifndef MV_INTERRUPTION_H
#define MV_INTERRUPTION_H

#include <stdbool.h>
#include <sys/types.h>

/* The copy that is running in that process, or in this one after so long, ends as MV_INTERRUPTED. */
void mv_host_interrupt(pid_t process);
void mv_host_interrupt_after(double seconds);
/* From now on a debugger is stopped where a copy comes to a bad end, and at each mv_host_break. */
void mv_host_use_debugger(void);
bool mv_host_is_debugged(void);
void mv_host_break(const char *reason);

#endif
