/* Moves data between a datatype's layout and packed bytes, which are its basic elements in order with no gaps. */
#ifndef MV_PACKING_H
#define MV_PACKING_H

#include "mpi_model/datatype.h"

#include <stddef.h>

typedef void mv_run_visitor(void *context, char *start, size_t length);

/* Visits the runs of adjacent bytes that make up the first `bytes` of the data, in order. */
void mv_each_run(const mv_data *data, MPI_Count bytes, mv_run_visitor *visit, void *context);
void mv_pack(const mv_data *data, void *packed);
/* `bytes` may be fewer than the data holds. */
void mv_unpack(const mv_data *data, const void *packed, MPI_Count bytes);
/* The data's lowest address and the one past its highest, relative to data->address. */
void mv_data_span(const mv_data *data, MPI_Aint *low, MPI_Aint *high);

/* Integer arithmetic, because the base may be MPI_BOTTOM. */
static inline char *mv_offset(const void *base, MPI_Aint bytes) {
    return (char *)((uintptr_t)base + (uintptr_t)bytes);
}

#endif
