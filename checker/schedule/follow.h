/* Makes the choices that the lines of a schedule name. */
#ifndef MV_SCHEDULE_FOLLOW_H
#define MV_SCHEDULE_FOLLOW_H

#include <stdbool.h>

void mv_following_begin(void);
/* At a standstill: carries out the first line that can be. False if none can. */
bool mv_schedule_step(void);

#endif
