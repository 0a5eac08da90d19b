/* Scan and Exscan. */
#include "coll/algorithms.h"
#include "mpi_model/machine.h"

/* p - 1 rounds: each rank adds its operand to what the one before it has. */
static void chain(mv_plan *plan, mv_span data, bool inclusive) {
    const mv_comm *comm = mv_plan_comm(plan);
    mv_span lower = mv_plan_scratch_like(plan, data);
    if (comm->rank > 0) {
        mv_plan_receive(plan, lower, comm->rank - 1);
        mv_plan_fence(plan);
        mv_plan_reduce(plan, lower, data);
    }
    if (comm->rank + 1 < mv_comm_group(comm)->size)
        mv_plan_send(plan, data, comm->rank + 1);
    if (comm->rank > 0 && !inclusive)
        mv_plan_copy(plan, lower, data);
}

/* After the round at distance d, `running` combines the ranks in (rank - 2d, rank]. A rank hears only from lower ones,
 * so this is direct as it stands. */
static void doubling(mv_plan *plan, mv_span data, bool inclusive) {
    const mv_comm *comm = mv_plan_comm(plan);
    int size = mv_comm_group(comm)->size, me = comm->rank;
    mv_span running = inclusive ? data : mv_plan_scratch_like(plan, data), lower = mv_plan_scratch_like(plan, data);
    if (!inclusive)
        mv_plan_copy(plan, data, running);
    for (int distance = 1; distance < size; distance *= 2) {
        if (me + distance < size)
            mv_plan_send(plan, running, me + distance);
        if (me < distance)
            continue;
        mv_plan_receive(plan, lower, me - distance);
        mv_plan_fence(plan);
        mv_plan_reduce(plan, lower, running);
        if (!inclusive && distance == 1)
            mv_plan_copy(plan, lower, data);
        else if (!inclusive)
            mv_plan_reduce(plan, lower, data);
    }
}

void mv_add_scan(mv_plan *plan, mv_span data, bool inclusive) {
    if (data.bytes == 0)
        return;
    bool may_differ = mv_comm_group(mv_plan_comm(plan))->size > 2 && mv_plan_order_may_matter(plan);
    (may_differ && mv_trait_shown(MV_SCAN_ORDER, 2) ? chain : doubling)(plan, data, inclusive);
}
