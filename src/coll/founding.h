/* Communicators that only their own members make, with no collective on a parent. The members find one context by what
 * they all pass: the n-th call of each with the same charter gets the same. */
#ifndef MV_FOUNDING_H
#define MV_FOUNDING_H

#include "mpi_model/call.h"
#include "mpi_model/comm.h"

typedef struct mv_charter {
    mv_group *group;
    mv_comm *parent; /* with a tag; or NULL, with a string */
    int tag;
    const char *stringtag;
} mv_charter;

/* May wait for all members. NULL after an error, which is in `call`. */
mv_comm *mv_found_comm(mv_call *call, const mv_charter *charter, int rank, mv_errhandler *errhandler);
/* `remote_leader` is a process, and counts only at the local leader. */
mv_comm *mv_found_intercomm(mv_call *call, const mv_charter *local, int rank, int local_leader, int remote_leader,
                            mv_errhandler *errhandler);

#endif
