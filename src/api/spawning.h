/* What a spawned process does in MPI_Init. */
#ifndef MV_API_SPAWNING_H
#define MV_API_SPAWNING_H

#include "api/api.h"

/* Waits for its parents, if it has any. */
void mv_greet_parents(mv_call *call);

#endif
