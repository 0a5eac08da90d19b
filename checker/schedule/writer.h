/* Turns the record of an execution into the lines of its schedule. */
#ifndef MV_SCHEDULE_WRITER_H
#define MV_SCHEDULE_WRITER_H

#include "checker/deadlock/replay.h"

/* Tells the launcher the lines for what has happened within `reach`, where the ranks are then to stay; or so
 * far, if it is NULL. */
void mv_schedule_send(const mv_reach *reach);

#endif
