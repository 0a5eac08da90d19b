/* What each rank's clocks show. Logical time is common to all ranks, and no clock of theirs shows it as it is: each has
 * an origin and a pace of its own. */
#ifndef MV_MACHINE_CLOCKS_H
#define MV_MACHINE_CLOCKS_H

#include "host/host.h"
#include "mpi_model/message.h"

void mv_clocks_begin(void);
/* For the running rank: MPI_Wtime, and the host's hook. */
double mv_wtime(void);
double mv_clock_offset(mv_clock_kind kind, double now);
/* Which rank is ahead matters once a reading travels. */
void mv_clocks_look_for_readings(const mv_message *message);

#endif
