/* Processes that are spawned during an execution.
 *
 * An execution has room for as many as the search has seen, so a program that spawns none pays nothing. One that needs
 * more is run again. Their numbers depend on the order in which the ranks run, so a schedule states them. */
#ifndef MV_EXPLORE_SPAWNS_H
#define MV_EXPLORE_SPAWNS_H

#include "mpi_model/world.h"

/* The setup of the next execution. The host gets the same room. */
mv_setup mv_spawns_begin(void);
/* For the driver. */
int mv_number_processes(int count);
void mv_start_process(mv_rank *rank);

#endif
