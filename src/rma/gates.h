/* Waits that a library may put off: those of MPI_Win_start, of a fence that ends no epoch, and of making a window.
 *
 * Only a rank's operations on the window have to come after what such a call waits for. So the driver may have the call
 * wait without the rank learning anything, or let it return at once; the rank passes the gate when it must. */
#ifndef MV_GATES_H
#define MV_GATES_H

#include "coll/plan.h"

typedef struct mv_gate {
    MV_ARRAY(mv_request *) left; /* that have not been waited for */
    int news;                    /* see mv_ordering.await_loosely; 0 if there is none */
} mv_gate;

/* These take over a request that has been started, and a plan that has not. With a NULL gate they simply wait. They
 * return error codes. */
int mv_gate_await(mv_call *call, mv_gate *gate, mv_request *request);
int mv_gate_launch(mv_call *call, mv_gate *gate, mv_plan *plan);
/* Waits for what was left, and from then on the rank follows it all. */
void mv_gate_pass(mv_call *call, mv_gate *gate);

/* Operations may reach their targets. */
static inline bool mv_gate_is_open(const mv_gate *gate) {
    return gate->left.count == 0;
}

static inline bool mv_gate_is_passed(const mv_gate *gate) {
    return mv_gate_is_open(gate) && !gate->news;
}

#endif
