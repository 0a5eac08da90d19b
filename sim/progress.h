/* A library without a progress thread, which acts for a rank only while that rank is inside MPI.
 *
 * A message that waits for its receive needs two steps: the receiver answers the announcement, and then the sender
 * starts the data. The ranks need not be inside MPI together, and a flow that has started needs neither. A message
 * that a collective sends while its rank is away leaves when the rank is back.
 *
 * A rank that waits, misses a poll, finalizes or has ended holds nothing back. So this delays, and never deadlocks. */
#ifndef MV_PROGRESS_H
#define MV_PROGRESS_H

#include "mpi_model/driver.h"

/* Puts itself between the model and `driver`, whose clock is *now. */
void mv_progress_on_call(mv_driver *driver, int ranks, const double *now);
/* The rank will make no more calls. Without mv_progress_on_call it does nothing. */
void mv_progress_rank_left(int rank);

#endif
