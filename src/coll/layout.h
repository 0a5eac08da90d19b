/* Where the program keeps one piece of data for each peer, and how those pieces enter and leave a plan. */
#ifndef MV_LAYOUT_H
#define MV_LAYOUT_H

#include "coll/algorithms.h"
#include "mpi_model/counts.h"

typedef struct mv_layout {
    mv_data data; /* the buffer and its type, and the count of every piece unless they vary */
    bool varies;
    mv_counts counts, displacements;
    int peers;
} mv_layout;

mv_data mv_layout_piece(const mv_layout *layout, int peer);
/* What is received starts as the buffer's present contents: that serves MPI_IN_PLACE, and leaves alone whatever a
 * short message does not reach. */
mv_pieces mv_plan_pieces(mv_plan *plan, const mv_layout *layout, mv_direction direction);
mv_span mv_plan_buffer(mv_plan *plan, const mv_data *data, mv_direction direction);

#endif
