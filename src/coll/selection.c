#include "coll/selection.h"

#include "coll/algorithms.h"

/* Bytes that are no whole number of doubles count one by one. */
static mv_traits traits_for(mv_collective collective, MPI_Count bytes) {
    MPI_Count element = sizeof(double);
    bool varies = collective == MV_SCATTERV || collective == MV_GATHERV || collective == MV_ALLGATHERV ||
                  collective == MV_ALLTOALLV || collective == MV_REDUCE_SCATTER;
    return (mv_traits){
        .varies = varies, .commutes = true, .predefined = true, .element = bytes % element == 0 ? element : 1};
}

/* The whole group, or the second one of an intercommunicator. */
static mv_team served_on(const mv_comm *comm) {
    return comm->side == 0 ? mv_team_of_peers(comm) : mv_team_of(comm);
}

int mv_select_algorithm(const mv_comm *comm, mv_collective collective, MPI_Count bytes) {
    mv_team served = served_on(comm);
    mv_question asked = {collective, &served, mv_comm_is_inter(comm), bytes, traits_for(collective, bytes)};
    return mv_algorithm_named(collective, asked.inter, mv_method_name(mv_select(&asked)));
}

bool mv_algorithm_applies(const mv_comm *comm, mv_collective collective, int algorithm, MPI_Count bytes) {
    mv_team served = served_on(comm);
    mv_question asked = {collective, &served, mv_comm_is_inter(comm), bytes, traits_for(collective, bytes)};
    return mv_method_applies(&asked, mv_algorithm_method(collective, asked.inter, algorithm));
}

void mv_add_without_payload(mv_plan *plan, mv_collective collective, int algorithm, MPI_Count bytes, int root) {
    const mv_comm *comm = mv_plan_comm(plan);
    mv_traits traits =
        mv_using(traits_for(collective, bytes), mv_algorithm_method(collective, mv_comm_is_inter(comm), algorithm));
    mv_span one = {NULL, bytes};
    mv_pieces all = mv_plan_scratch_pieces(plan, one, mv_comm_peers(comm)->size);
    if (collective == MV_SCATTER || collective == MV_SCATTERV) {
        mv_add_scatter(plan, &all, root >= 0 ? &one : NULL, root, traits);
    } else if (collective == MV_BCAST) {
        mv_add_bcast(plan, one, root, traits);
    } else if (collective == MV_GATHER || collective == MV_GATHERV) {
        mv_add_gather(plan, root >= 0 ? &one : NULL, &all, root, traits);
    } else if (collective == MV_REDUCE) {
        mv_add_reduce(plan, one, root, traits);
    } else if (collective == MV_ALLREDUCE) {
        mv_add_allreduce(plan, one, traits);
    } else if (collective == MV_ALLGATHER || collective == MV_ALLGATHERV) {
        mv_add_allgather(plan, &one, &all, traits);
    } else if (collective == MV_BARRIER) {
        mv_add_barrier(plan, traits);
    } else if (collective == MV_REDUCE_SCATTER) {
        mv_pieces pieces = mv_divide(one, traits.element, mv_comm_peers(comm)->size);
        mv_add_reduce_scatter(plan, &pieces, traits);
    } else if (collective == MV_SCAN) {
        mv_add_scan(plan, one, true, traits);
    } else {
        mv_add_alltoall(plan, &all, &all, traits);
    }
}
