/* When two accumulates of one predefined type are atomic with each other: their elements coincide, and their ops go
 * together as the hint accumulate_ops says. */
#ifndef MV_ATOMICITY_H
#define MV_ATOMICITY_H

#include "rma/window.h"

/* For an operation that the running rank is about to issue. */
mv_atomicity mv_atomicity_of(const mv_window *window, int target, const mv_data *data, const mv_datatype *unit,
                             MPI_Op op);
/* NULL for two overlapping accesses with one `unit` that are atomic with each other. Otherwise why they are not. */
const char *mv_atomicity_breach(const mv_access *later, const mv_access *earlier);
/* Whatever is atomic with one is so with the other. */
bool mv_atomicity_is_same(const mv_atomicity *a, const mv_atomicity *b);

#endif
