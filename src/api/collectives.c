/* The collectives that move data. One body serves the blocking, the nonblocking and the persistent form of each. */
#include "api/operands.h"

static mv_traits traits_of(mv_launch launch, bool varies) {
    return (mv_traits){.nonblocking = launch.form != MV_BLOCKING, .varies = varies};
}

int mv_api_barrier(mv_call *call, MPI_Comm comm, mv_launch launch) {
    mv_comm *found;
    if (!mv_check_collective(call, comm, launch, &found))
        return call->error;
    mv_plan *plan = mv_plan_new(call, found, MV_FN_BARRIER);
    mv_add_barrier(plan, traits_of(launch, false));
    return mv_plan_launch(call, plan, launch);
}

int mv_api_bcast(mv_call *call, void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm,
                 mv_launch launch) {
    mv_operand given = {{"buffer", "count", "datatype"}, buffer, count, .type = datatype};
    mv_comm *found;
    mv_data data;
    mv_role role;
    if (!mv_check_collective(call, comm, launch, &found) || !mv_check_root(call, found, root, &role) ||
        (root != MPI_PROC_NULL && !mv_check_single(call, &given, &data)))
        return call->error;
    mv_plan *plan = mv_plan_new(call, found, MV_FN_BCAST);
    mv_terms_set_root(mv_plan_terms(plan), root);
    if (root != MPI_PROC_NULL)
        mv_add_bcast(plan, mv_plan_buffer(plan, &data, role.root ? MV_SENT : MV_RECEIVED), root,
                     traits_of(launch, false));
    return mv_plan_launch(call, plan, launch);
}

/* Scatter and gather differ only in direction. `at_root` has a piece for each peer. */
static int scatter_or_gather(mv_call *call, mv_function family, mv_operand at_root, mv_operand own, int root,
                             MPI_Comm comm, mv_launch launch) {
    bool scatters = family == MV_FN_SCATTER || family == MV_FN_SCATTERV;
    mv_comm *found;
    mv_layout layout;
    mv_data data;
    mv_role role;
    if (!mv_check_collective(call, comm, launch, &found) || !mv_check_root(call, found, root, &role))
        return call->error;
    role.piece &= !(role.root && own.address == MPI_IN_PLACE);
    if ((role.root && !mv_check_layout(call, &at_root, found, &layout)) ||
        (role.piece && !mv_check_single(call, &own, &data)) ||
        (role.root && role.piece && !mv_check_distinct(call, data, mv_layout_piece(&layout, root))))
        return call->error;
    mv_plan *plan = mv_plan_new(call, found, family);
    mv_terms_set_root(mv_plan_terms(plan), root);
    mv_traits traits = traits_of(launch, at_root.varies);
    bool in_depot = (role.root || role.piece) && !at_root.varies &&
                    mv_is_for_depot(scatters ? MV_SCATTER : MV_GATHER, found, root,
                                    mv_data_bytes(role.root ? &layout.data : &data), traits);
    mv_pieces pieces = {0};
    mv_span mine = {0};
    if (role.root)
        pieces = (in_depot ? mv_plan_pieces_in_depot : mv_plan_pieces)(plan, &layout, scatters ? MV_SENT : MV_RECEIVED);
    if (role.piece)
        mine = (in_depot ? mv_plan_buffer_in_depot : mv_plan_buffer)(plan, &data, scatters ? MV_RECEIVED : MV_SENT);
    if (role.root && own.address == MPI_IN_PLACE && !mv_comm_is_inter(found))
        mv_plan_spare(plan, mv_layout_piece(&layout, root));
    if (scatters)
        mv_add_scatter(plan, &pieces, role.piece ? &mine : NULL, root, traits);
    else
        mv_add_gather(plan, role.piece ? &mine : NULL, &pieces, root, traits);
    return mv_plan_launch(call, plan, launch);
}

int mv_api_scatter(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                   MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, mv_launch launch) {
    return scatter_or_gather(call, MV_FN_SCATTER, mv_sent(sendbuf, sendcount, sendtype),
                             mv_received(recvbuf, recvcount, recvtype), root, comm, launch);
}

int mv_api_scatterv(mv_call *call, const void *sendbuf, mv_counts sendcounts, mv_counts displs, MPI_Datatype sendtype,
                    void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
                    mv_launch launch) {
    return scatter_or_gather(call, MV_FN_SCATTERV, mv_sent_varying(sendbuf, sendcounts, displs, "displs", sendtype),
                             mv_received(recvbuf, recvcount, recvtype), root, comm, launch);
}

int mv_api_gather(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                  MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, mv_launch launch) {
    return scatter_or_gather(call, MV_FN_GATHER, mv_received(recvbuf, recvcount, recvtype),
                             mv_sent(sendbuf, sendcount, sendtype), root, comm, launch);
}

int mv_api_gatherv(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                   mv_counts recvcounts, mv_counts displs, MPI_Datatype recvtype, int root, MPI_Comm comm,
                   mv_launch launch) {
    return scatter_or_gather(call, MV_FN_GATHERV, mv_received_varying(recvbuf, recvcounts, displs, "displs", recvtype),
                             mv_sent(sendbuf, sendcount, sendtype), root, comm, launch);
}

/* On an intercommunicator a rank has no piece of its own, and the first stands in. */
static mv_data own_piece(const mv_layout *layout, const mv_comm *comm) {
    return mv_layout_piece(layout, mv_comm_is_inter(comm) ? 0 : comm->rank);
}

static int allgather(mv_call *call, mv_function family, mv_operand out, mv_operand in, MPI_Comm comm,
                     mv_launch launch) {
    bool in_place = out.address == MPI_IN_PLACE;
    mv_comm *found;
    mv_layout layout;
    mv_data data;
    if (!mv_check_collective(call, comm, launch, &found) || !mv_check_in_place(call, found, out.address) ||
        !mv_check_layout(call, &in, found, &layout) ||
        (!in_place &&
         (!mv_check_single(call, &out, &data) || !mv_check_distinct(call, data, own_piece(&layout, found)))))
        return call->error;
    mv_plan *plan = mv_plan_new(call, found, family);
    mv_pieces pieces = mv_plan_pieces(plan, &layout, MV_RECEIVED);
    mv_span mine = in_place ? (mv_span){0} : mv_plan_buffer(plan, &data, MV_SENT);
    if (in_place) {
        data = mv_layout_piece(&layout, found->rank);
        mv_plan_spare(plan, data);
        mv_terms_set_amount(mv_plan_terms(plan), MV_SENT, &data);
    }
    mv_add_allgather(plan, in_place ? NULL : &mine, &pieces, traits_of(launch, in.varies));
    return mv_plan_launch(call, plan, launch);
}

int mv_api_allgather(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                     MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, mv_launch launch) {
    return allgather(call, MV_FN_ALLGATHER, mv_sent(sendbuf, sendcount, sendtype),
                     mv_received(recvbuf, recvcount, recvtype), comm, launch);
}

int mv_api_allgatherv(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                      mv_counts recvcounts, mv_counts displs, MPI_Datatype recvtype, MPI_Comm comm, mv_launch launch) {
    return allgather(call, MV_FN_ALLGATHERV, mv_sent(sendbuf, sendcount, sendtype),
                     mv_received_varying(recvbuf, recvcounts, displs, "displs", recvtype), comm, launch);
}

static int alltoall(mv_call *call, mv_function family, mv_operand out, mv_operand in, MPI_Comm comm, mv_launch launch) {
    bool in_place = out.address == MPI_IN_PLACE;
    mv_comm *found;
    mv_layout from, to;
    if (!mv_check_collective(call, comm, launch, &found) || !mv_check_in_place(call, found, out.address) ||
        !mv_check_layout(call, &in, found, &to) || !mv_check_layout(call, in_place ? &in : &out, found, &from) ||
        (!in_place && !mv_check_distinct(call, own_piece(&from, found), own_piece(&to, found))))
        return call->error;
    mv_plan *plan = mv_plan_new(call, found, family);
    mv_pieces pieces_out = mv_plan_pieces(plan, &from, MV_SENT), pieces_in = mv_plan_pieces(plan, &to, MV_RECEIVED);
    if (in_place)
        mv_plan_work_in_place(plan);
    mv_traits traits = traits_of(launch, in.varies);
    traits.in_place = in_place;
    mv_add_alltoall(plan, &pieces_out, &pieces_in, traits);
    return mv_plan_launch(call, plan, launch);
}

int mv_api_alltoall(mv_call *call, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                    MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, mv_launch launch) {
    return alltoall(call, MV_FN_ALLTOALL, mv_sent(sendbuf, sendcount, sendtype),
                    mv_received(recvbuf, recvcount, recvtype), comm, launch);
}

int mv_api_alltoallv(mv_call *call, const void *sendbuf, mv_counts sendcounts, mv_counts sdispls, MPI_Datatype sendtype,
                     void *recvbuf, mv_counts recvcounts, mv_counts rdispls, MPI_Datatype recvtype, MPI_Comm comm,
                     mv_launch launch) {
    return alltoall(call, MV_FN_ALLTOALLV, mv_sent_varying(sendbuf, sendcounts, sdispls, "sdispls", sendtype),
                    mv_received_varying(recvbuf, recvcounts, rdispls, "rdispls", recvtype), comm, launch);
}

int mv_api_alltoallw(mv_call *call, const void *sendbuf, mv_counts sendcounts, mv_counts sdispls,
                     const MPI_Datatype sendtypes[], void *recvbuf, mv_counts recvcounts, mv_counts rdispls,
                     const MPI_Datatype recvtypes[], MPI_Comm comm, mv_launch launch) {
    return alltoall(call, MV_FN_ALLTOALLW, mv_sent_mixed(sendbuf, sendcounts, sdispls, sendtypes),
                    mv_received_mixed(recvbuf, recvcounts, rdispls, recvtypes), comm, launch);
}
