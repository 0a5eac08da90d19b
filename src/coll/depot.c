#include "coll/depot.h"

#include "mpi_model/packing.h"

/* The first to give decides the size of a piece. If another's differs, so do the messages, which report it. */
typedef struct mv_depot {
    MPI_Count each;
    char pieces[];
} depot;

static depot *depot_of(mv_meeting *meeting, MPI_Count each) {
    if (!meeting->depot) {
        meeting->depot = mv_alloc_zeroed(offsetof(depot, pieces[each * meeting->context->member_count]));
        meeting->depot->each = each;
    }
    return meeting->depot;
}

static mv_data piece_of(const mv_data *whole, int member, int members) {
    MPI_Count count = whole->count / members;
    return (mv_data){mv_offset(whole->address, member * count * mv_extent(whole->type)), count, whole->type};
}

/* The root of a gather gives the piece that it has in place. If it sends another, that comes after. */
void mv_depot_give(mv_meeting *meeting, int member, const mv_plan_port *port) {
    int members = meeting->context->member_count;
    bool is_whole = port->in_depot == MV_ALL_PIECES;
    if (port->written && !is_whole)
        return;
    MPI_Count each = port->span.bytes / (is_whole ? members : 1);
    depot *held = depot_of(meeting, each);
    if (each > held->each)
        return;
    if (port->written) {
        mv_data own = piece_of(&port->data, member, members);
        mv_pack_to_keep(&own, held->pieces + member * held->each);
    } else {
        mv_pack(&port->data, held->pieces + (is_whole ? 0 : member * held->each));
    }
}

void mv_depot_take(const mv_meeting *meeting, int member, const mv_plan_port *port) {
    const depot *held = meeting->depot;
    if (!held)
        return;
    bool is_whole = port->in_depot == MV_ALL_PIECES;
    MPI_Count bytes = held->each * (is_whole ? meeting->context->member_count : 1);
    mv_unpack(&port->data, held->pieces + (is_whole ? 0 : member * held->each), MV_MIN(bytes, port->span.bytes));
}
