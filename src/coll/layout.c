#include "coll/layout.h"

#include "mpi_model/packing.h"

mv_data mv_layout_piece(const mv_layout *layout, int peer) {
    const mv_data *data = &layout->data;
    MPI_Count displacement = layout->varies ? mv_count_at(layout->displacements, peer) : peer * data->count;
    return (mv_data){mv_offset(data->address, displacement * mv_extent(data->type)),
                     layout->varies ? mv_count_at(layout->counts, peer) : data->count, data->type};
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
    mv_terms_set_amount(mv_plan_terms(plan), direction, data, NULL);
    return span;
}

mv_pieces mv_plan_pieces(mv_plan *plan, const mv_layout *layout, mv_direction direction) {
    mv_terms_set_amount(mv_plan_terms(plan), direction, &layout->data, layout->varies ? &layout->counts : NULL);
    if (!layout->varies) {
        mv_data whole = {layout->data.address, layout->data.count * layout->peers, layout->data.type};
        mv_span all = mv_plan_scratch(plan, mv_data_bytes(&whole));
        connect(plan, &whole, all, direction);
        return (mv_pieces){.all = all, .each = mv_data_bytes(&layout->data)};
    }
    MPI_Count *offsets = (MPI_Count *)mv_plan_scratch(plan, (layout->peers + 1) * (MPI_Count)sizeof *offsets).start;
    offsets[0] = 0;
    for (int peer = 0; peer < layout->peers; peer++)
        offsets[peer + 1] = offsets[peer] + mv_count_at(layout->counts, peer) * layout->data.type->size;
    mv_pieces pieces = {.all = mv_plan_scratch(plan, offsets[layout->peers]), .offsets = offsets};
    for (int peer = 0; peer < layout->peers; peer++) {
        mv_data piece = mv_layout_piece(layout, peer);
        connect(plan, &piece, mv_piece(&pieces, peer), direction);
    }
    return pieces;
}
