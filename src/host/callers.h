/* The calls that have led to a call, under a number that is small enough to keep with every one. */
#ifndef MV_CALLERS_H
#define MV_CALLERS_H

#include <stdint.h>

/* The running copy has been called at the return address `site`, and `anchor` is a variable of the callee's. The number
 * is the same for the same callers, on every copy and in every execution. It is even if they are lines of a script, and
 * 0 if they are not known. */
uint32_t mv_callers_note(int copy, const void *site, const void *anchor);
/* Stores at most MV_MOST_FRAMES return addresses, innermost first and without the site. Returns how many. */
int mv_callers_list(uint32_t number, const void **frames);
/* The innermost of them, if they are lines of a script; or NULL. */
const void *mv_script_line_among(uint32_t number);

#endif
