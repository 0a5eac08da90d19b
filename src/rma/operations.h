/* Puts, gets and accumulates as requests. What one fetches reaches the program only when it is completed. Arguments
 * have been checked. */
#ifndef MV_RMA_OPERATIONS_H
#define MV_RMA_OPERATIONS_H

#include "rma/effects.h"

/* `handle` is NULL unless the program wants a request. `target` may be MPI_PROC_NULL. */
int mv_rma_issue(mv_call *call, mv_window *window, const mv_rma *rma, MPI_Request *handle);
/* What the running rank's operations for that target have to pass. */
mv_gate *mv_rma_gate(mv_window *window, mv_target *target);
/* Before the rank completes them, here or also there: takes the lock if that is needed now, and sends off those that
 * were deferred. It has passed the gate. */
void mv_rma_reach(mv_call *call, mv_window *window, mv_target *target, bool only_locally);
/* Completes the operations for one target here; its writes stay in the target's list. */
void mv_rma_complete_locally(mv_call *call, mv_target *target);
/* Whether an operation on the target is under way that brings data back. */
bool mv_rma_fetches_from(const mv_target *target);

#endif
