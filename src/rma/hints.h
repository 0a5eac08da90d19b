/* What a member has promised in the hints of its window. */
#ifndef MV_RMA_HINTS_H
#define MV_RMA_HINTS_H

#include "mpi_model/info.h"

/* Which ops may meet at one address. A value of accumulate_ops that the standard does not know promises nothing. */
typedef enum mv_mixing { MV_SAME_OP_OR_NO_OP, MV_SAME_OP, MV_ANY_OPS } mv_mixing;

typedef struct mv_window_hints {
    bool no_locks, same_size, same_unit, may_lie_apart;
    mv_mixing mixing;
    int calls;       /* that have given hints; they are collective */
    mv_origin given; /* the latest of those with one of the promises above */
} mv_window_hints;

/* Keys that `info` lacks keep their values. It may be NULL. */
void mv_window_hints_take(mv_window_hints *hints, const mv_info *info, const mv_origin *call);

#endif
