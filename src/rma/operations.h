/* Puts, gets and accumulates as requests. What one fetches reaches the program only when it is completed. Arguments
 * have been checked. */
#ifndef MV_RMA_OPERATIONS_H
#define MV_RMA_OPERATIONS_H

#include "rma/effects.h"

/* `handle` is NULL unless the program wants a request. `target` may be MPI_PROC_NULL. */
int mv_rma_issue(mv_call *call, mv_window *window, const mv_rma *rma, MPI_Request *handle);
/* Completes the operations for one target here; its writes stay in the target's list. */
void mv_rma_complete_locally(mv_call *call, mv_target *target);

#endif
