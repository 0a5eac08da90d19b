/* Tells when a run has come down to polls that can never succeed.
 *
 * A poll that misses proves nothing: the program may be about to give up, or to send. So polls are counted while no
 * message moves, in rounds of about a million, and each rank's state is sampled at the start of a round. The run is
 * stuck once all that poll have come back to a state that they were in, or, whatever their states, after many rounds.
 */
#ifndef MV_SPIN_H
#define MV_SPIN_H

#include "mpi_model/operation.h"

void mv_spin_start(int ranks);
/* A message has moved, or a rank has ended. */
void mv_spin_progress(void);
/* The running rank misses a poll, having read the clock so often in all. True if the run is stuck; `is_waiting` says
 * whether a rank has ended or is blocked in a call that does not poll. */
bool mv_spin_missed(const mv_wait *wait, uint64_t clock_reads, bool (*is_waiting)(int rank));
long mv_spin_idle_polls(void);

#endif
