/* Cohorts: the processes of one MPI_COMM_WORLD, and which of them are connected.
 *
 * A communicator with members of several cohorts ties those together, until it is disconnected. To
 * free it is not enough. Cohorts that are tied, directly or through others, leave MPI_Finalize together. */
#ifndef MV_COHORTS_H
#define MV_COHORTS_H

#include "mpi_model/call.h"
#include "mpi_model/comm.h"

/* The processes that the running rank spawns, as the root among `parents`. They have the usual hosts, and have yet to
 * be started. NULL if the driver has no room for them. */
mv_cohort *mv_cohort_spawn(const mv_call *call, mv_group *parents, int size);

/* A member has got a handle to it; and has disconnected it. */
void mv_cohorts_tie(mv_context *context);
void mv_cohorts_untie(mv_context *context);
bool mv_cohorts_are_connected(mv_cohort *a, mv_cohort *b);

/* The rank has come to MPI_Finalize, or has ended without. If it is the last of all that are connected, each of those
 * goes to `release`, and the result is true. */
bool mv_cohort_note_finalizing(const mv_rank *rank, void (*release)(int process));

static inline bool mv_has_spawned(void) {
    return mv_world.setup.size > mv_world.setup.launched;
}

#endif
