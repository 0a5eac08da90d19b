/* What puts, gets and accumulates do at their targets. They take effect when they are issued, unless the driver delays
 * an atomic one; see postponed.h. */
#ifndef MV_EFFECTS_H
#define MV_EFFECTS_H

#include "mpi_model/op.h"
#include "rma/window.h"

typedef struct mv_rma {
    int target;
    mv_data remote;
    mv_data sent, fetched;   /* their type is NULL if there is none */
    const mv_op *op;         /* NULL in a put or a get */
    const mv_datatype *unit; /* the predefined type that `op` works on */
    mv_data compared;        /* of a compare-and-swap */
} mv_rma;

/* Reads the origin's buffers now. If the operation fetches, `found` has room for the remote data, and must last until
 * that is there. Returns the access to the target, or NULL; see access.h. */
mv_access *mv_effect_issue(const mv_window *window, const mv_rma *rma, char *found);
/* The running rank completes its operations for that target, here or also there. */
void mv_effects_complete(const mv_target *target, bool only_locally);

#endif
