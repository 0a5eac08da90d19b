/* The calls that open and close a window's epochs. Arguments have been checked; each returns an error code, which is
 * of class MPI_ERR_RMA_SYNC if the call does not fit the epochs that are open. */
#ifndef MV_EPOCHS_H
#define MV_EPOCHS_H

#include "rma/window.h"

/* Where a call takes a target, this stands for all. */
enum { MV_EVERY_TARGET = -7 };

/* Before an operation. One with a request needs a lock. */
int mv_epoch_admit(mv_call *call, mv_window *window, int target, bool has_request);
/* The call that would close an epoch that is open, or NULL. */
const char *mv_epoch_closer(const mv_window *window);
/* Before the window is freed. */
int mv_epoch_require_closed(mv_call *call, const mv_window *window);

int mv_epoch_fence(mv_call *call, mv_window *window, int assertions);

/* `ranks` are members of the window. */
int mv_epoch_post(mv_call *call, mv_window *window, const int *ranks, int count, int assertions);
int mv_epoch_start(mv_call *call, mv_window *window, const int *ranks, int count, int assertions);
int mv_epoch_complete(mv_call *call, mv_window *window);
/* With a flag it is MPI_Win_test. */
int mv_epoch_wait(mv_call *call, mv_window *window, int *flag);

int mv_epoch_lock(mv_call *call, mv_window *window, int target, int lock_type, int assertions);
int mv_epoch_unlock(mv_call *call, mv_window *window, int target);
int mv_epoch_flush(mv_call *call, mv_window *window, int target, bool only_locally);
int mv_epoch_sync(mv_call *call, const mv_window *window);

#endif
