/* Flows and computations on the platform: by the fluid model where that applies, and otherwise by SimGrid's kernel.
 * For the driver alone, never for a rank. */
#ifndef MV_ACTIVITIES_H
#define MV_ACTIVITIES_H

#include "sim/courses.h"

void mv_activities_configure(void);
void mv_activity_start_flow(double now, const mv_haul *haul, mv_activity *activity);
void mv_activity_start_computation(double now, int host, double flops, mv_activity *activity);
void mv_activity_start_disk_work(double now, const mv_disk *disk, bool writes, double bytes, mv_activity *activity);
/* Ends an activity at once, without telling it. */
void mv_activity_cancel(double now, mv_activity *activity);
/* Activities call this as they finish. */
void mv_activity_ended(void);
bool mv_activities_are_under_way(void);
/* Moves *now to `limit`, or to an earlier time at which activities finish, and tells those. */
void mv_activities_advance(double *now, double limit);

#endif
