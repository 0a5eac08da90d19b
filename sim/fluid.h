/* SimGrid's fluid model of flows and computations, for platforms that do not vary in time. It gives SimGrid's times
 * without its kernel, which in version 3.32 scans all activities whenever one ends. The functions are those of
 * sim/activities.h. */
#ifndef MV_FLUID_H
#define MV_FLUID_H

#include "sim/courses.h"

void mv_fluid_start_flow(double now, const mv_haul *haul, mv_activity *activity);
void mv_fluid_start_computation(double now, int host, double flops, mv_activity *activity);
void mv_fluid_start_disk_work(double now, const mv_disk *disk, bool writes, double bytes, mv_activity *activity);
void mv_fluid_cancel(double now, mv_activity *activity);
void mv_fluid_advance(double *now, double limit);
/* From now on, for the next function. */
void mv_fluid_note_loads(void);
/* The name of the link or the part of a node that has had most to do since the last call, and for how long; or NULL. */
const char *mv_fluid_busiest(double *seconds);

#endif
