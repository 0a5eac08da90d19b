/* The transfers that fail under --fail-transfers.
 *
 * Each send has a branch in which it fails with its receive, and one in which only the receive fails. A branch exists
 * only once an execution has shown that the program waits for the send, or the receive, under a handler that is not
 * fatal. If the other end's handler is fatal, that rank is about to abort the job, which is not the program's fault. It
 * stands still, the others get as far as they can, and nothing counts as a deadlock. */
#ifndef MV_INJECT_TRANSFERS_H
#define MV_INJECT_TRANSFERS_H

#include "checker/graph/records.h"

/* The send has just begun. */
void mv_choose_transfer_failure(mv_op_record *send);
/* The running rank's wait has ended. If that gives a fatal handler a failed transfer, it stands still here. */
void mv_transfers_at_return(const mv_wait *wait);
/* When a replay has nothing else left to do, such a rank is to go on. -1 if there is none. */
int mv_transfers_next_to_abort(void);
/* After an execution. */
void mv_find_transfers_to_fail(void);

#endif
