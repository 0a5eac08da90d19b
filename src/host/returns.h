/* The return addresses on a copy's stack. Each stays as it is while its function runs, so one that has changed shows
 * that the frames below it have gone, whatever covers them now. */
#ifndef MV_RETURNS_H
#define MV_RETURNS_H

#include "host/registers.h"

enum { MV_MOST_RETURNS = 32 };

typedef struct mv_returns {
    int count;
    struct mv_return {
        uint32_t depth; /* of its place, below the top of the stack */
        const void *address;
    } items[MV_MOST_RETURNS]; /* innermost first */
} mv_returns;

/* Those of the running copy, above the call that it has entered with these registers. None if they are not known. */
void mv_returns_note(mv_returns *returns, const mv_registers *entry);
/* Drops the outermost that has changed or lies below `live`, and all within it. Gives the address below which the stack
 * has been given up since they were noted, which is at least `live`. */
const char *mv_returns_prune(mv_returns *returns, const char *live);
/* False on the stack of a coroutine, which may be a variable on the copy's own. This is slow. */
bool mv_is_on_own_stack(void);

#endif
