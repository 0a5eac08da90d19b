/* The neighbourhood collectives. One body serves the blocking, the nonblocking and the persistent form of each. */
#include "api/operands.h"
#include "mpi_model/topology.h"

typedef struct exchange {
    mv_function family;
    bool same_to_all;
    mv_operand out, in;
} exchange;

static bool check_sides(mv_call *call, const exchange *asked, mv_ints destinations, mv_ints sources, mv_layout *from,
                        mv_layout *to) {
    if (asked->out.address == MPI_IN_PLACE)
        return MV_REJECT(call, MPI_ERR_BUFFER, "sendbuf is MPI_IN_PLACE, which no neighbourhood collective takes");
    return mv_check_pieces(call, &asked->out, destinations.count, destinations.items, from) &&
           mv_check_pieces(call, &asked->in, sources.count, sources.items, to);
}

static int exchange_among(mv_call *call, const exchange *asked, mv_comm *comm, mv_ints destinations, mv_ints sources,
                          mv_launch launch) {
    mv_layout from, to;
    if (!check_sides(call, asked, destinations, sources, &from, &to))
        return call->error;
    from.repeats = asked->same_to_all;
    mv_uses_pieces(call, "sendbuf", &from);
    mv_uses_pieces(call, "recvbuf", &to);
    mv_plan *plan = mv_plan_new(call, comm, asked->family);
    mv_team team = mv_team_of(comm);
    mv_plan_borrow_arrays(plan, &from);
    mv_plan_borrow_arrays(plan, &to);
    mv_terms_follow_edges(mv_plan_terms(plan));
    for (int edge = 0; edge < destinations.count; edge++)
        if (mv_layout_has(&from, edge))
            mv_team_send(plan, &team, mv_plan_edge(plan, &from, edge, MV_SENT), destinations.items[edge]);
    /* Several edges between two ranks pair up in order. In a grid what goes down a dimension arrives from above, which
     * matters where both neighbours are one rank. */
    for (int turn = 0; turn < sources.count; turn++) {
        int edge = comm->topology->kind == MPI_CART ? turn ^ 1 : turn;
        if (mv_layout_has(&to, edge))
            mv_team_receive(plan, &team, mv_plan_edge(plan, &to, edge, MV_RECEIVED), sources.items[edge]);
    }
    return mv_plan_launch(call, plan, launch);
}

static int with_neighbors(mv_call *call, exchange asked, MPI_Comm handle, mv_launch launch) {
    mv_comm *comm;
    if (!mv_check_topology(call, handle, MPI_UNDEFINED, &comm) || !mv_check_launch(call, launch))
        return call->error;
    mv_ints destinations = mv_topology_neighbors(comm->topology, comm->rank, false);
    mv_ints sources = mv_topology_neighbors(comm->topology, comm->rank, true);
    int error = exchange_among(call, &asked, comm, destinations, sources, launch);
    mv_free(destinations.items);
    mv_free(sources.items);
    return error;
}

int mv_api_neighbor_allgather(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                              void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
                              mv_launch launch) {
    exchange asked = {MV_FN_NEIGHBOR_ALLGATHER, true, mv_sent(sendbuf, sendcount, sendtype),
                      mv_received(recvbuf, recvcount, recvtype)};
    return with_neighbors(call, asked, comm, launch);
}

int mv_api_neighbor_allgatherv(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                               void *recvbuf, mv_counts recvcounts, mv_counts displs, MPI_Datatype recvtype,
                               MPI_Comm comm, mv_launch launch) {
    exchange asked = {MV_FN_NEIGHBOR_ALLGATHERV, true, mv_sent(sendbuf, sendcount, sendtype),
                      mv_received_varying(recvbuf, recvcounts, displs, "displs", recvtype)};
    return with_neighbors(call, asked, comm, launch);
}

int mv_api_neighbor_alltoall(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                             void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm,
                             mv_launch launch) {
    exchange asked = {MV_FN_NEIGHBOR_ALLTOALL, false, mv_sent(sendbuf, sendcount, sendtype),
                      mv_received(recvbuf, recvcount, recvtype)};
    return with_neighbors(call, asked, comm, launch);
}

int mv_api_neighbor_alltoallv(mv_call *call, const void *sendbuf, mv_counts sendcounts, mv_counts sdispls,
                              MPI_Datatype sendtype, void *recvbuf, mv_counts recvcounts, mv_counts rdispls,
                              MPI_Datatype recvtype, MPI_Comm comm, mv_launch launch) {
    exchange asked = {MV_FN_NEIGHBOR_ALLTOALLV, false,
                      mv_sent_varying(sendbuf, sendcounts, sdispls, "sdispls", sendtype),
                      mv_received_varying(recvbuf, recvcounts, rdispls, "rdispls", recvtype)};
    return with_neighbors(call, asked, comm, launch);
}

int mv_api_neighbor_alltoallw(mv_call *call, const void *sendbuf, mv_counts sendcounts, const MPI_Aint sdispls[],
                              const MPI_Datatype sendtypes[], void *recvbuf, mv_counts recvcounts,
                              const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                              mv_launch launch) {
    exchange asked = {MV_FN_NEIGHBOR_ALLTOALLW, false,
                      mv_sent_mixed(sendbuf, sendcounts, (mv_counts){sdispls, true}, sendtypes),
                      mv_received_mixed(recvbuf, recvcounts, (mv_counts){rdispls, true}, recvtypes)};
    return with_neighbors(call, asked, comm, launch);
}
