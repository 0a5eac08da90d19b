/* How two groups come to share an intercommunicator, when only the root of each has made the contact.
 *
 * The root tells its group what has come of it. Then both groups meet on the new intercommunicator, so no member
 * returns before all have come. Spawned processes do their part of that in MPI_Init. */
#ifndef MV_JOINING_H
#define MV_JOINING_H

#include "mpi_model/call.h"
#include "mpi_model/comm.h"

/* All ranks share an address space, so pointers travel. */
typedef struct mv_contact {
    mv_context *context; /* NULL if the root has failed, with an error in its call */
    int side;
    int error_class;
    const char *reason;
    /* Of a spawn: for each process that was asked for, whether it has been started. */
    int asked;
    const bool *is_started;
} mv_contact;

/* *contact counts at the root, and the others get it. NULL after an error, which is in `call`. */
mv_comm *mv_join_groups(mv_call *call, mv_comm *local, int root, mv_contact *contact);
/* For a spawned process. */
mv_comm *mv_join_parents(mv_call *call, mv_errhandler *errhandler);

#endif
