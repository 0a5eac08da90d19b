/* The program's buffers, as a plan sees them. */
#ifndef MV_COLL_PORTS_H
#define MV_COLL_PORTS_H

#include "coll/span.h"
#include "mpi_model/datatype.h"

/* See depot.h. */
typedef enum mv_depot_part { MV_NOT_IN_DEPOT, MV_OWN_PIECE, MV_ALL_PIECES } mv_depot_part;

typedef struct mv_plan_port {
    mv_data data;
    mv_span span;
    bool read, written;
    mv_depot_part in_depot; /* if so, the span has no start */
} mv_plan_port;

/* Memory of the program's that can take the place of a block of the plan's, because the block is only its packed copy;
 * or NULL. Unless it is an output, it must not be written. */
char *mv_ports_original_of(mv_span block, const mv_plan_port *ports, int count, bool *is_output);

#endif
