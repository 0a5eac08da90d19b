/* What the ranks other than 0 do under --distributed: they run workers for the pool of rank 0.
 *
 * A message between ranks is a few fields. Rank 0 sends the invitation once; then "worker" and "order"; or "interrupt".
 * The others send "workers"; then "worker" with "replies", or with "status" and "last-words"; or "problem". */
#ifndef MV_SERVICE_H
#define MV_SERVICE_H

#include "checker/coordinator/mpi_job.h"
#include "checker/coordinator/subject.h"

/* The first message of rank 0, with all that a worker needs. The subject needs its digest. */
GString *mv_service_invitation(const mv_subject *subject, const GString *job);
/* Runs so many workers, until rank 0 ends the job. */
void mv_serve(mv_mpi_job *mpi, int count);

#endif
