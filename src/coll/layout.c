#include "coll/layout.h"

#include "mpi_model/packing.h"

enum { LEAST_RANKS_FOR_DEPOT = 32 };

mv_datatype *mv_layout_type(const mv_layout *layout, int peer) {
    if (!layout->types)
        return layout->data.type;
    mv_datatype *builtin = mv_datatype_builtin(layout->types[peer]);
    return builtin ? builtin : mv_handles_find(&mv_self->handles, MV_KIND_DATATYPE, layout->types[peer]);
}

mv_data mv_layout_piece(const mv_layout *layout, int peer) {
    const mv_data *data = &layout->data;
    MPI_Count count = layout->varies ? mv_count_at(layout->counts, peer) : data->count;
    if (count == 0 || !mv_layout_has(layout, peer))
        return (mv_data){data->address, 0, data->type};
    MPI_Count displacement = layout->varies    ? mv_count_at(layout->displacements, peer)
                             : layout->repeats ? 0
                                               : peer * count;
    return (mv_data){mv_offset(data->address, displacement * mv_extent(data->type)), count,
                     mv_layout_type(layout, peer)};
}

static void connect(mv_plan *plan, const mv_data *data, mv_span span, mv_direction direction) {
    if (direction == MV_SENT)
        mv_plan_input(plan, data, span);
    else
        mv_plan_output(plan, data, span, true);
}

mv_span mv_plan_buffer(mv_plan *plan, const mv_data *data, mv_direction direction) {
    mv_span span = mv_plan_scratch(plan, mv_data_bytes(data));
    connect(plan, data, span, direction);
    mv_terms_set_amount(mv_plan_terms(plan), direction, data);
    return span;
}

mv_span mv_plan_edge(mv_plan *plan, const mv_layout *layout, int edge, mv_direction direction) {
    mv_data piece = mv_layout_piece(layout, edge);
    mv_span span = mv_plan_scratch(plan, mv_data_bytes(&piece));
    connect(plan, &piece, span, direction);
    mv_terms_add_share(mv_plan_terms(plan), direction, layout->neighbors[edge], &piece);
    return span;
}

void mv_plan_borrow_arrays(mv_plan *plan, const mv_layout *layout) {
    if (!layout->varies)
        return;
    mv_plan_borrow(plan, "counts", layout->counts.items, mv_counts_bytes(layout->counts, layout->peers));
    mv_plan_borrow(plan, "displacements", layout->displacements.items,
                   mv_counts_bytes(layout->displacements, layout->peers));
    if (layout->types)
        mv_plan_borrow(plan, "datatypes", layout->types, (size_t)layout->peers * sizeof *layout->types);
}

mv_pieces mv_plan_pieces(mv_plan *plan, const mv_layout *layout, mv_direction direction) {
    if (!layout->varies) {
        mv_terms_set_amount(mv_plan_terms(plan), direction, &layout->data);
        mv_data whole = {layout->data.address, layout->data.count * layout->peers, layout->data.type};
        mv_span all = mv_plan_scratch(plan, mv_data_bytes(&whole));
        connect(plan, &whole, all, direction);
        return (mv_pieces){.all = all, .each = mv_data_bytes(&layout->data)};
    }
    mv_plan_borrow_arrays(plan, layout);
    MPI_Count *offsets = mv_plan_offsets(plan, layout->peers);
    for (int peer = 0; peer < layout->peers; peer++) {
        mv_data piece = mv_layout_piece(layout, peer);
        offsets[peer + 1] = offsets[peer] + mv_data_bytes(&piece);
        mv_terms_add_share(mv_plan_terms(plan), direction, peer, &piece);
    }
    mv_pieces pieces = {.all = mv_plan_scratch(plan, offsets[layout->peers]), .offsets = offsets};
    for (int peer = 0; peer < layout->peers; peer++) {
        mv_data piece = mv_layout_piece(layout, peer);
        connect(plan, &piece, mv_piece(&pieces, peer), direction);
    }
    return pieces;
}

bool mv_is_for_depot(mv_collective collective, const mv_comm *comm, int root, MPI_Count bytes, mv_traits traits) {
    if (mv_comm_is_inter(comm) || comm->context->member_count < LEAST_RANKS_FOR_DEPOT)
        return false;
    mv_method method = mv_choose_rooted(collective, comm, root, bytes, traits);
    return method != MV_LINEAR && method != MV_LINEAR_NONBLOCKING && method != MV_LINEAR_SYNC;
}

mv_pieces mv_plan_pieces_in_depot(mv_plan *plan, const mv_layout *layout, mv_direction direction) {
    mv_terms_set_amount(mv_plan_terms(plan), direction, &layout->data);
    mv_data whole = {layout->data.address, layout->data.count * layout->peers, layout->data.type};
    return (mv_pieces){.all = mv_plan_through_depot(plan, &whole, direction == MV_RECEIVED, true),
                       .each = mv_data_bytes(&layout->data)};
}

mv_span mv_plan_buffer_in_depot(mv_plan *plan, const mv_data *data, mv_direction direction) {
    mv_terms_set_amount(mv_plan_terms(plan), direction, data);
    return mv_plan_through_depot(plan, data, direction == MV_RECEIVED, false);
}
