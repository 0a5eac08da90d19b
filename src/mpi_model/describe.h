/* The model's objects in words. Results live in the execution's memory. */
#ifndef MV_DESCRIBE_H
#define MV_DESCRIBE_H

#include "mpi_model/origin.h"

/* "MPI_Recv(count=1, datatype=MPI_INT, source=2, tag=7, comm=MPI_COMM_WORLD)" */
char *mv_describe_call(const mv_origin *origin);
/* "MPI_INT", "communicator #3", or the bits of what is no handle at all. */
const char *mv_describe_handle(int handle);
const char *mv_describe_rank(int rank);

#endif
