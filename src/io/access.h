/* Reading and writing, in all the ways that MPI has. Arguments have been checked, and results are error codes. */
#ifndef MV_IO_ACCESS_H
#define MV_IO_ACCESS_H

#include "io/file.h"

typedef enum mv_positioning { MV_AT_OFFSET, MV_AT_OWN_POINTER, MV_AT_SHARED_POINTER, MV_IN_RANK_ORDER } mv_positioning;

typedef struct mv_file_task {
    mv_file_deed_kind kind; /* MV_READS_BYTES or MV_WRITES_BYTES */
    mv_positioning positioning;
    mv_function family; /* of a collective; otherwise MV_FN_NONE */
    enum { MV_WITH_STATUS, MV_WITH_REQUEST, MV_SPLIT } ending;
    MPI_Offset offset;
    MPI_Status *status;
    MPI_Request *request;
    mv_data data;
} mv_file_task;

int mv_file_do(mv_call *call, mv_file *file, const mv_file_task *task);
/* `family` is that of the call which must have begun it. */
int mv_file_end_split(mv_call *call, mv_file *file, mv_function family, MPI_Status *status);

#endif
