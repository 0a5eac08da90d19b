/* Communicators whose members each know the whole group, and so need not wait for each other. */
#ifndef MV_LONE_CONSTRUCTION_H
#define MV_LONE_CONSTRUCTION_H

#include "coll/plan.h"

/* Whether the machine's library makes them so. */
bool mv_constructs_alone(void);
/* Launches a plan that has no steps yet, and takes over the group, which may lack the caller. NULL for such a caller,
 * and for an error, which is in `call`. */
mv_comm *mv_construct_alone(mv_call *call, mv_plan *plan, mv_group *group);

#endif
