/* Joins the model's ranks to the host's copies of the program, in the ways that every driver needs. */
#ifndef MV_RANKS_H
#define MV_RANKS_H

#include "host/host.h"
#include "mpi_model/finding.h"
#include "mpi_model/operation.h"

void mv_rank_resume(mv_rank *rank);
/* For mv_driver.visit and mv_host_hooks.host_name. */
void mv_rank_visit(mv_rank *rank, void (*task)(void *), void *argument);

/* What is wrong with the way in which a rank has ended, or NULL. A missing MPI_Finalize has an exit_status of 0.
 * `without_mpi` is the kind of finding for a job in which no rank calls MPI_Init. */
mv_finding *mv_finding_of_ending(const mv_rank *rank, const mv_ending *ending, mv_finding_kind without_mpi);
/* A note and a place to add to another finding if some rank has damaged its heap; otherwise neither. */
const mv_finding *mv_aside_on_heaps(void);
/* A hash of the running rank at a poll, less the variables that the poll writes. `extend` may add to it. */
uint64_t mv_poll_fingerprint(const mv_wait *wait, uint64_t (*extend)(uint64_t hash));

#endif
