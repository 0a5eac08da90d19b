/* Bytes of the running rank that are no part of its state. They hold zeroes while that is hashed. */
#ifndef MV_MASKS_H
#define MV_MASKS_H

#include "mpi_model/operation.h"

/* Those are an interpreter's counters and leftovers, and what `wait` is about to overwrite unless it is NULL. */
void mv_mask_leftovers(const mv_wait *wait);
void mv_unmask_leftovers(void);

#endif
