/* A rank that waits for the lock of a file does so as if in an MPI call, so that a deadlock shows the place. */
#ifndef MV_RUNTIME_FILE_LOCKS_H
#define MV_RUNTIME_FILE_LOCKS_H

#include "host/files/locks.h"
#include "mpi_model/call.h"
#include "mpi_model/operation.h"

void mv_enter_lock_call(mv_call *call, const mv_file_lock *lock);
void mv_leave_lock_call(const mv_call *call);
/* Between those two: an operation to wait for. */
mv_operation mv_wait_for_lock(void);

#endif
