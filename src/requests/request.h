/* Requests: operations as the program holds them. A blocking call makes one too, and gives it no handle. */
#ifndef MV_REQUEST_H
#define MV_REQUEST_H

#include "mpi_model/call.h"
#include "mpi_model/comm.h"
#include "mpi_model/operation.h"

typedef enum mv_form { MV_BLOCKING, MV_NONBLOCKING, MV_PERSISTENT } mv_form;

/* Which form of a call this is, with the arguments that only some forms have. */
typedef struct mv_launch {
    mv_form form;
    MPI_Request *request;
    MPI_Info info;
} mv_launch;

typedef struct mv_request mv_request;

/* Each function that returns an int returns an error code. */
typedef struct mv_request_class {
    int (*start)(mv_call *call, mv_request *request);
    /* The operation is done. Gives the program its data, the first time, and fills the status. `call` is NULL if the
     * request was freed while active. */
    int (*report)(mv_call *call, mv_request *request, MPI_Status *status);
    /* Optional. Lets go of what one start took. */
    int (*retire)(mv_request *request);
    /* Optional. Lets go of the rest, but not of the request's own block. */
    void (*destroy)(mv_request *request);
    /* Optional; the default is mv_operation_cancel. */
    int (*cancel)(mv_request *request);
} mv_request_class;

/* The first member of each kind of request. */
struct mv_request {
    mv_object object;
    const mv_request_class *class;
    mv_rank *rank;
    mv_comm *comm; /* NULL in a generalized request */
    mv_operation *operation;
    mv_form form;
    bool active;
    bool reported;
    bool freed;    /* a generalized request keeps its handle until it is done, for MPI_Grequest_complete */
    int listed_at; /* 1 + its index in the array that a call is reading, or 0 */
    struct mv_busy_buffer *guards; /* under audit, the buffers that it has in flight */
};

/* Allocates `bytes` of zeroes that start with a request. Its operation lies `operation_at` bytes in. */
void *mv_request_new(mv_call *call, const mv_request_class *class, size_t bytes, size_t operation_at, mv_comm *comm);
void mv_request_destroy(mv_request *request);
/* Does with a new request what the form of the call asks: waits for it, starts it, or only hands it out. */
int mv_request_launch(mv_call *call, mv_request *request, mv_launch launch, MPI_Status *status);
int mv_request_start(mv_call *call, mv_request *request);
int mv_request_report(mv_call *call, mv_request *request, MPI_Status *status);
/* Reports, and makes the request inactive. One that is not persistent is destroyed, and *handle, if given, nulled. */
int mv_request_finish(mv_call *call, mv_request *request, MPI_Request *handle, MPI_Status *status);
/* Takes the handle away. An active request goes on, and is destroyed when it is done. */
int mv_request_free(mv_call *call, mv_request *request);
/* For an operation that has nothing to wait for. */
void mv_request_done_at_once(mv_request *request);

#endif
