/* What each rank's clocks show. Logical time is common to all ranks, and no clock of theirs shows it as it is: each has
 * an origin and a pace of its own. */
#ifndef MV_MACHINE_CLOCKS_H
#define MV_MACHINE_CLOCKS_H

#include "host/host.h"
#include "mpi_model/message.h"

void mv_clocks_begin(void);
/* For the running rank: MPI_Wtime, and the host's hooks. */
double mv_wtime(void);
double mv_rank_time(void);
void mv_rank_sleep(double seconds);
double mv_clock_offset(mv_clock_kind kind, double now);
/* All that the rank's later readings depend on, under a certificate. */
uint64_t mv_clocks_hash(int rank);
/* Which rank is ahead matters once a reading travels. */
void mv_clocks_look_for_readings(const mv_message *message);

#endif
