/* Where the ranks are when a run cannot go on. */
#ifndef MV_STANDSTILL_H
#define MV_STANDSTILL_H

#include "mpi_model/finding.h"

mv_finding *mv_standstill_deadlock(void);
/* Adds where each rank is that the finding does not name already. */
void mv_standstill_add_others(mv_finding *finding);

#endif
