/* The collectives that make communicators. Members leave their wishes at the meeting, in shared memory, and exchange
 * messages only for the time that takes; so a new communicator costs each member constant memory. Each function
 * gives NULL to a rank that gets none; if that is for an error, it is in `call`. */
#ifndef MV_CONSTRUCT_H
#define MV_CONSTRUCT_H

#include "coll/plan.h"

mv_comm *mv_construct_dup(mv_call *call, mv_comm *parent);
/* Starts the request, and gives the communicator at once. */
mv_comm *mv_construct_idup(mv_call *call, mv_comm *parent, MPI_Request *request);
/* `family` is the call that is being made. `color` may be MPI_UNDEFINED. */
mv_comm *mv_construct_split(mv_call *call, mv_comm *parent, mv_function family, int color, int key);
mv_comm *mv_construct_split_type(mv_call *call, mv_comm *parent, int split_type, int color, int key);
mv_comm *mv_construct_merge(mv_call *call, mv_comm *parent, bool high);

void mv_construct_endpoints(mv_call *call, mv_comm *parent, int count, mv_comm **endpoints);

typedef struct mv_bridge {
    int local_leader;
    mv_comm *peer_comm; /* these count only at the leader */
    int remote_leader, tag;
} mv_bridge;

mv_comm *mv_construct_intercomm(mv_call *call, mv_comm *local, const mv_bridge *bridge);

#endif
