/* No two accesses to memory that is in a window race. They do if they overlap, one of them writes, they are not both
 * atomic, and neither was complete before the other began. */
#ifndef MV_RACES_H
#define MV_RACES_H

#include "mpi_model/datatype.h"
#include "mpi_model/world.h"

#include <stddef.h>

/* The running rank uses its own memory, in that call. */
void mv_access_locally(const mv_origin *origin, const mv_data *data, bool writes);
/* The same for a plain load or store, whose instruction precedes `site`. It `watches` if it is atomic, or a volatile
 * load. */
void mv_access_plainly(const void *site, const void *start, size_t bytes, bool writes, bool watches);

#endif
