/* Takes units of work from the launcher, and gives back what has come of them; see wire/unit.h. */
#ifndef MV_WORKER_WORK_UNITS_H
#define MV_WORKER_WORK_UNITS_H

#include "base/text.h"

#include <stdbool.h>

/* Waits for one. False if the launcher has no more. */
bool mv_take_unit(void);
/* What each rank has printed. */
void mv_add_outcome(const mv_text *printed, int ranks);
void mv_yield_unit(void);

#endif
