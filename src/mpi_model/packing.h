/* Moves data between a datatype's layout and packed bytes, which are its basic elements in order with no gaps. */
#ifndef MV_PACKING_H
#define MV_PACKING_H

#include "mpi_model/datatype.h"

#include <stddef.h>

struct mv_call;
struct mv_rank;

/* What a driver does about addresses that pass between ranks. The data is the running rank's. */
typedef struct mv_address_filter {
    void (*leaving)(const mv_datatype *type, char *packed, size_t bytes);
    /* Optional. A changed copy to unpack in its place, or NULL. */
    char *(*arriving)(const char *packed, size_t bytes);
    /* Into a dynamic window. */
    MPI_Aint (*displacement)(const struct mv_call *call, const struct mv_rank *target, MPI_Aint displacement);
} mv_address_filter;

/* May be NULL. */
extern const mv_address_filter *mv_filter_of_addresses;

typedef void mv_run_visitor(void *context, char *start, size_t length);

enum { MV_MANY_BYTES = 16 << 10 };

/* As memcpy; through the driver if the bytes are many. */
void mv_copy_data(void *to, const void *from, size_t bytes);
/* The data's first byte, if it is its own packed form; otherwise NULL. */
char *mv_data_as_run(const mv_data *data);
/* Visits the runs of adjacent bytes that make up the first `bytes` of the data, in order. */
void mv_each_run(const mv_data *data, MPI_Count bytes, mv_run_visitor *visit, void *context);
void mv_pack(const mv_data *data, void *packed);
/* For data that does not leave its rank. */
void mv_pack_to_keep(const mv_data *data, void *packed);
/* `bytes` may be fewer than the data holds. */
void mv_unpack(const mv_data *data, const void *packed, MPI_Count bytes);
/* The data's lowest address and the one past its highest, relative to data->address. */
void mv_data_span(const mv_data *data, MPI_Aint *low, MPI_Aint *high);

/* Integer arithmetic, because the base may be MPI_BOTTOM. */
static inline char *mv_offset(const void *base, MPI_Aint bytes) {
    return (char *)((uintptr_t)base + (uintptr_t)bytes);
}

#endif
