#include "coll/loose_calls.h"

#include "mpi_model/driver.h"

/* One thread makes the call for all the endpoints of its process, in turn, so with those it cannot wait. */
void mv_may_wait_for_members(mv_call *call, mv_comm *comm) {
    if (comm->context->member_count > 1 && mv_world.endpoints.count == 0 && mv_the_driver.way_of(MV_COLLECTIVE_FREE))
        mv_plan_launch(call, mv_plan_new(call, comm, call->origin.function), (mv_launch){.form = MV_BLOCKING});
}
