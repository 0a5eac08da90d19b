/* The accesses to files that this execution has let take effect only when they are completed; see io_orders.h. */
#ifndef MV_LATE_ACCESSES_H
#define MV_LATE_ACCESSES_H

#include "base/alloc.h"
#include "mpi_model/origin.h"

typedef struct mv_late_access {
    int rank, event; /* the rank's latest before it */
    mv_origin call;
} mv_late_access;

typedef MV_ARRAY(mv_late_access) mv_late_access_list;

extern mv_late_access_list mv_late_accesses;

#endif
