/* Windows that are not freed. Finalizing closes no epoch and need not wait for the others, so without MPI_Win_free
 * nothing keeps a member's memory there for those who access it under a lock. */
#ifndef MV_FINALIZATION_H
#define MV_FINALIZATION_H

#include "rma/window.h"

/* The call ends its rank's use of MPI. */
void mv_windows_finalize(const mv_call *call);
/* The call is an operation on that member's part. */
void mv_window_note_operation(const mv_call *call, mv_window *window, int rank, bool fetches);
/* The running rank's operation has found no process at its target. */
void mv_window_miss_target(const mv_rank *target);

#endif
