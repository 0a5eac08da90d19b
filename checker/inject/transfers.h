/* The transfers that fail under --fail-transfers.
 *
 * Each send has a branch in which its receive fails, and within that one in which it fails too. A branch exists only
 * once an execution has shown that the program waits for the operation under a handler that is not fatal. */
#ifndef MV_INJECT_TRANSFERS_H
#define MV_INJECT_TRANSFERS_H

#include "checker/graph/records.h"

/* The send has just begun. */
void mv_choose_transfer_failure(mv_op_record *send);
/* The running rank's wait has ended. If that gives a fatal handler a failed transfer, this never returns. */
void mv_transfers_at_return(const mv_wait *wait);
/* After an execution. */
void mv_find_transfers_to_fail(void);

#endif
