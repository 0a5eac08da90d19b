/* The collectives that work despite faults: they wait only for the members that live, and end alike on all of them. */
#ifndef MV_RECOVERY_H
#define MV_RECOVERY_H

#include "requests/request.h"

/* Returns an error code; *flag is set in either case. */
int mv_agree(mv_call *call, mv_comm *comm, int *flag, mv_launch launch);
/* NULL if a side of an intercommunicator has no member left. */
mv_comm *mv_shrink(mv_call *call, mv_comm *comm);

#endif
