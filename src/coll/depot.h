/* A scatter or a gather along a tree holds each piece at every level, which for many ranks is many times the data. So
 * its messages only take time, and the pieces pass through one block of the meeting's, the *depot*. The messages still
 * keep a rank from finishing before the pieces that it needs are there. */
#ifndef MV_COLL_DEPOT_H
#define MV_COLL_DEPOT_H

#include "coll/ports.h"
#include "mpi_model/meeting.h"

/* For a port of that member's, when its plan starts, and when it has ended. */
void mv_depot_give(mv_meeting *meeting, int member, const mv_plan_port *port);
void mv_depot_take(const mv_meeting *meeting, int member, const mv_plan_port *port);

#endif
