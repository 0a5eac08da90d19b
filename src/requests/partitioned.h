/* Partitioned sends and receives. Arguments have been checked.
 *
 * The data goes as one standard message when the last partition is ready, as in MPICH, and that message completes both
 * requests. A library may also deliver partitions early. Where the driver chooses that,
 * each also goes by itself as a notice, which only MPI_Parrived receives. */
#ifndef MV_PARTITIONED_H
#define MV_PARTITIONED_H

#include "requests/transfer.h"

/* The transfer's data is the whole buffer. */
mv_request *mv_partitioned_request(mv_call *call, const mv_transfer *transfer, int partitions, bool sends);
/* -1 unless it is a partitioned request in that direction. */
int mv_partition_count(const mv_request *request, bool sends);
/* For active requests. */
int mv_partition_ready(mv_call *call, mv_request *request, int partition);
int mv_partition_poll(mv_call *call, mv_request *request, int partition, int *flag);

#endif
