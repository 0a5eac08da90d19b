/* When a script may end without its interpreter's teardown; see host/scripts/python_teardown.h. */
#ifndef MV_TEARDOWN_H
#define MV_TEARDOWN_H

#include <stdbool.h>

/* For the running rank. Never in the first execution or in a replay, and never while MPI may hold its memory. */
bool mv_teardown_is_needless(void);

#endif
