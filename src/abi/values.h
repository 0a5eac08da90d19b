/* Single values between a dialect and the model. What is invalid on one side is invalid on the other. */
#ifndef MV_ABI_VALUES_H
#define MV_ABI_VALUES_H

#include "abi/dialect.h"
#include "mpi_model/handles.h"

/* In an int of a copy, until the model writes there. It is no handle, rank, tag, index or error code. */
enum { MV_UNTOUCHED = 0x3bad0bad };

/* A handle that is not predefined is the model's own, widened with zeroes. */
int mv_native_handle(const mv_dialect *dialect, mv_kind kind, uintptr_t handle);
uintptr_t mv_foreign_handle(const mv_dialect *dialect, mv_kind kind, int handle);
int mv_handle_of_integer(const mv_dialect *dialect, mv_kind kind, int integer);
int mv_integer_of_handle(const mv_dialect *dialect, mv_kind kind, int handle);

long mv_native_constant(const mv_dialect *dialect, mv_set set, long value);
int mv_foreign_constant(const mv_dialect *dialect, mv_set set, int value);

void mv_read_status(const mv_dialect *dialect, const void *foreign, MPI_Status *status);
/* Leaves alone what is MV_UNTOUCHED. */
void mv_write_status(const mv_dialect *dialect, const MPI_Status *status, void *foreign);

#endif
