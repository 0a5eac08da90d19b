/* Calls that are collective, although no member needs anything of the others. */
#ifndef MV_LOOSE_CALLS_H
#define MV_LOOSE_CALLS_H

#include "coll/plan.h"

/* Makes the call a collective with no steps, if the machine's library may wait in such a call. */
void mv_may_wait_for_members(mv_call *call, mv_comm *comm);

#endif
