/* The one routine behind MPI_Wait, MPI_Test and their all, any and some forms. */
#ifndef MV_COMPLETION_H
#define MV_COMPLETION_H

#include "requests/results.h"

int mv_complete(mv_call *call, const mv_completion *completion);
/* MPI_Request_get_status: as a test, but the request stays as it is. `request` is NULL for MPI_REQUEST_NULL. */
int mv_peek(mv_call *call, mv_request *request, int *flag, MPI_Status *status);
/* "name[index]", or "name" for an index of -1. */
const char *mv_name_entry(const char *name, int index);
/* Resolves a handle other than MPI_REQUEST_NULL. `index` is its place in an array, or -1. NULL is an error. */
mv_request *mv_find_request(mv_call *call, MPI_Request handle, const char *name, int index);

#endif
