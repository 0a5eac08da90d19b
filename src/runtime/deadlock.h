/* Puts a deadlock into words, for whichever driver has found it. */
#ifndef MV_DEADLOCK_H
#define MV_DEADLOCK_H

#include "mpi_model/finding.h"
#include "mpi_model/message.h"

/* One thing that a rank waits for in vain. */
typedef struct mv_pending {
    mv_operation_kind kind;  /* a probe counts as MV_RECEIVING */
    const mv_origin *origin; /* the call that started it, if that is not the one that waits */
    int peer;                /* the process at the other end or absent from the collective; or MPI_ANY_SOURCE */
    mv_send_mode mode;
    const char *hint, *purpose; /* optional */
} mv_pending;

enum { MV_PENDING_SHOWN = 4 };

/* `pending` holds the first MV_PENDING_SHOWN of `count`. If the call is marked `fragile` in api/calls.txt, and a real
 * library might have ended it because of a fault, the finding becomes `unsupported`. */
void mv_deadlock_add_blocked(mv_finding *finding, int rank, const mv_origin *call, const mv_pending *pending,
                             int count);
void mv_deadlock_add_finished(mv_finding *finding, const mv_rank *rank);
mv_finding *mv_deadlock_new(void);

/* Describes an operation that is still alive. */
mv_pending mv_pending_of(const mv_operation *operation);
mv_pending mv_pending_of_probe(const struct mv_inbox *inbox, mv_envelope pattern);

#endif
