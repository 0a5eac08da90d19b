/* Looking for a message without receiving it. Arguments have been checked. */
#ifndef MV_PROBE_H
#define MV_PROBE_H

#include "mpi_model/message.h"
#include "requests/request.h"

/* A message that a matched probe has taken. */
typedef struct mv_claim {
    mv_object object;
    mv_comm *comm;
    mv_message *message;
} mv_claim;

/* `flag` is NULL in a probe that blocks, and `claim` in one that leaves the message where it is. */
int mv_probe(mv_call *call, mv_comm *comm, mv_envelope pattern, int *flag, MPI_Message *claim, MPI_Status *status);
/* The rank may learn of deaths among the members that no error has told it of. */
void mv_listen_for_deaths(mv_call *call, const mv_comm *comm);
/* It may set comm->revoked. */
void mv_listen_for_revocation(mv_call *call, mv_comm *comm);

#endif
