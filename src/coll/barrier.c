#include "coll/algorithms.h"

/* In round k each member tells the one 2^k before it all that it has heard: ceil(log p) rounds. */
void mv_library_exchange(mv_plan *plan, MPI_Count bytes) {
    const mv_comm *comm = mv_plan_comm(plan);
    int size = comm->context->member_count, me = mv_comm_member(comm);
    for (int distance = 1; distance < size; distance *= 2) {
        mv_span heard = {NULL, MV_MIN(distance, size - distance) * bytes};
        mv_plan_send(plan, heard, (me - distance + size) % size);
        mv_plan_receive(plan, heard, (me + distance) % size);
        mv_plan_fence(plan);
    }
}

void mv_library_barrier_across(mv_plan *plan) {
    mv_library_exchange(plan, 0);
}

void mv_add_exchange(mv_plan *plan, MPI_Count bytes) {
    mv_the_driver.collectives->exchange(plan, bytes);
}

void mv_add_barrier(mv_plan *plan) {
    if (mv_comm_is_inter(mv_plan_comm(plan)))
        mv_the_driver.collectives->barrier_across(plan);
    else
        mv_add_exchange(plan, 0);
}
