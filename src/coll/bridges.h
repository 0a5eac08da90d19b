/* MPI_Intercomm_create, as far as faults go: one that strikes either group, or the leaders' communicator, can fail the
 * call in both. A group knows whom it waits for only once the leaders have come. */
#ifndef MV_BRIDGES_H
#define MV_BRIDGES_H

#include "coll/construct.h"

/* As mv_construct_intercomm. */
mv_comm *mv_bridge_groups(mv_call *call, mv_comm *local, mv_bridge bridge);

#endif
