/* An atomic load, and an atomic store with a weak order, are ordinary instructions. Only the source tells them apart.
 */
#ifndef MV_ATOMIC_LINES_H
#define MV_ATOMIC_LINES_H

#include <stdbool.h>

/* For the instruction before that address. The first time, it waits for the launcher. */
bool mv_is_on_atomic_line(const void *site);

#endif
