/* Where the program keeps one piece of data for each peer, and how those pieces enter and leave a plan. */
#ifndef MV_LAYOUT_H
#define MV_LAYOUT_H

#include "coll/algorithms.h"
#include "mpi_model/counts.h"

typedef struct mv_layout {
    mv_data data; /* the buffer and its type, and the count of every piece unless they vary */
    bool varies;
    mv_counts counts, displacements;
    const MPI_Datatype *types; /* NULL, or one for each piece; then `data` has MPI_BYTE, the unit of displacements */
    bool repeats;              /* every piece is the first */
    int peers;
    const int *neighbors; /* NULL, or the rank that each piece is for */
} mv_layout;

/* The piece of MPI_PROC_NULL counts as empty. */
static inline bool mv_layout_has(const mv_layout *layout, int peer) {
    return !layout->neighbors || layout->neighbors[peer] != MPI_PROC_NULL;
}

/* NULL if the running rank has no type of that handle. */
mv_datatype *mv_layout_type(const mv_layout *layout, int peer);
mv_data mv_layout_piece(const mv_layout *layout, int peer);
/* What is received starts as the buffer's present contents: that serves MPI_IN_PLACE, and leaves alone whatever a
 * short message does not reach. */
mv_pieces mv_plan_pieces(mv_plan *plan, const mv_layout *layout, mv_direction direction);
mv_span mv_plan_buffer(mv_plan *plan, const mv_data *data, mv_direction direction);
/* Whether a scatter or a gather whose pieces all have so many bytes is to use the depot; see depot.h. */
bool mv_is_for_depot(mv_collective collective, const mv_comm *comm, int root, MPI_Count bytes, mv_traits traits);
/* For one that is, in place of mv_plan_pieces and mv_plan_buffer. */
mv_pieces mv_plan_pieces_in_depot(mv_plan *plan, const mv_layout *layout, mv_direction direction);
mv_span mv_plan_buffer_in_depot(mv_plan *plan, const mv_data *data, mv_direction direction);
/* mv_plan_pieces does this by itself. */
void mv_plan_borrow_arrays(mv_plan *plan, const mv_layout *layout);
/* One piece of a layout that has neighbours. */
mv_span mv_plan_edge(mv_plan *plan, const mv_layout *layout, int edge, mv_direction direction);

#endif
