#include "api/operands.h"

#include "mpi_model/profile.h"

#include <stdio.h>

mv_operand mv_sent(const void *address, MPI_Count count, MPI_Datatype type) {
    return (mv_operand){.names = mv_sendbuf_names, .address = address, .count = count, .type = type};
}

mv_operand mv_received(void *address, MPI_Count count, MPI_Datatype type) {
    return (mv_operand){.names = mv_recvbuf_names, .address = address, .count = count, .type = type};
}

mv_operand mv_sent_varying(const void *address, mv_counts counts, mv_counts displacements, const char *name,
                           MPI_Datatype type) {
    return (mv_operand){
        {"sendbuf", "sendcounts", "sendtype"}, address, 0, type, true, false, counts, displacements, name, NULL};
}

mv_operand mv_received_varying(void *address, mv_counts counts, mv_counts displacements, const char *name,
                               MPI_Datatype type) {
    return (mv_operand){
        {"recvbuf", "recvcounts", "recvtype"}, address, 0, type, true, false, counts, displacements, name, NULL};
}

static mv_operand mixed(mv_operand operand, const char *name, const MPI_Datatype *types) {
    operand.mixed = true;
    operand.names.type = name;
    operand.types = types;
    return operand;
}

mv_operand mv_sent_mixed(const void *address, mv_counts counts, mv_counts displacements, const MPI_Datatype *types) {
    return mixed(mv_sent_varying(address, counts, displacements, "sdispls", MPI_BYTE), "sendtypes", types);
}

mv_operand mv_received_mixed(void *address, mv_counts counts, mv_counts displacements, const MPI_Datatype *types) {
    return mixed(mv_received_varying(address, counts, displacements, "rdispls", MPI_BYTE), "recvtypes", types);
}

bool mv_check_single(mv_call *call, const mv_operand *given, mv_data *data) {
    return mv_check_data(call, &given->names, given->address, given->count, given->type, data) &&
           mv_uses_data(call, given->names.address, data, MV_FOR_DATA);
}

static bool check_type_of_piece(mv_call *call, const mv_operand *given, const mv_layout *layout, int peer) {
    bool unused = mv_count_at(given->counts, peer) == 0 && mv_world.setup.profile->ignores_unused_type;
    const mv_datatype *known = mv_layout_type(layout, peer);
    if (unused || !mv_layout_has(layout, peer) || (known && known->committed))
        return true;
    char name[32];
    mv_datatype *type;
    snprintf(name, sizeof name, "%s[%d]", given->names.type, peer);
    return mv_check_committed(call, name, given->types[peer], &type);
}

static bool has_any(const mv_layout *layout) {
    int peer = 0;
    while (peer < layout->peers && !mv_layout_has(layout, peer))
        peer++;
    return peer < layout->peers;
}

/* Each piece is known to fit. */
static bool check_total(mv_call *call, const char *name, const mv_layout *layout) {
    MPI_Count total = 0;
    bool overflows = !layout->varies && __builtin_mul_overflow(mv_data_bytes(&layout->data), layout->peers, &total);
    for (int peer = 0; layout->varies && !overflows && peer < layout->peers; peer++) {
        mv_data piece = mv_layout_piece(layout, peer);
        overflows = __builtin_add_overflow(total, mv_data_bytes(&piece), &total);
    }
    return !overflows || MV_REJECT(call, MPI_ERR_COUNT, "%s would hold more than 2^63 bytes", name);
}

bool mv_check_pieces(mv_call *call, const mv_operand *given, int peers, const int *neighbors, mv_layout *layout) {
    *layout = (mv_layout){.varies = given->varies,
                          .counts = given->counts,
                          .displacements = given->displacements,
                          .types = given->types,
                          .peers = peers,
                          .neighbors = neighbors};
    MPI_Count count = has_any(layout) ? given->count : MV_MIN(given->count, 0); /* then there need be no buffer */
    if (!mv_check_data(call, &given->names, given->address, count, given->type, &layout->data))
        return false;
    if (!given->varies)
        return check_total(call, given->names.address, layout);
    if (!mv_check_counts(call, given->names.count, given->counts, peers) ||
        !mv_check_numbers(call, given->displacements_name, given->displacements, peers) ||
        (given->mixed && !mv_check_array(call, given->names.type, given->types, peers)))
        return false;
    for (int peer = 0; peer < peers; peer++) {
        if (given->mixed && !check_type_of_piece(call, given, layout, peer))
            return false;
        mv_data piece = mv_layout_piece(layout, peer);
        piece.address = given->address == MPI_IN_PLACE ? MPI_IN_PLACE : piece.address;
        if (!mv_check_address(call, given->names.address, &piece))
            return false;
    }
    return check_total(call, given->names.address, layout);
}

bool mv_check_layout(mv_call *call, const mv_operand *given, const mv_comm *comm, mv_layout *layout) {
    return mv_check_pieces(call, given, mv_comm_peers(comm)->size, NULL, layout) &&
           mv_uses_pieces(call, given->names.address, layout);
}

bool mv_check_distinct(mv_call *call, mv_data sent, mv_data received) {
    bool same = sent.address == received.address && sent.type == received.type && mv_data_bytes(&sent) > 0 &&
                mv_data_bytes(&received) > 0;
    return !same || MV_REJECT(call, MPI_ERR_BUFFER, "sendbuf and recvbuf are the same memory; use MPI_IN_PLACE");
}

bool mv_check_in_place(mv_call *call, const mv_comm *comm, const void *sendbuf) {
    return sendbuf != MPI_IN_PLACE || !mv_comm_is_inter(comm) ||
           MV_REJECT(call, MPI_ERR_BUFFER, "sendbuf is MPI_IN_PLACE, which has no meaning on an intercommunicator");
}

bool mv_check_collective(mv_call *call, MPI_Comm handle, mv_launch launch, mv_comm **comm) {
    return mv_check_comm(call, "comm", handle, comm) && mv_check_launch(call, launch);
}

bool mv_check_root(mv_call *call, const mv_comm *comm, int root, mv_role *role) {
    bool inter = mv_comm_is_inter(comm);
    *role = (mv_role){.root = root == (inter ? MPI_ROOT : comm->rank), .piece = root >= 0};
    return (inter && (root == MPI_ROOT || root == MPI_PROC_NULL)) ||
           mv_check_rank(call, "root", root, mv_comm_peers(comm)->size, MPI_ERR_ROOT);
}
