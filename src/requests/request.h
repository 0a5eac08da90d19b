/* Requests: operations as the program holds them. A blocking call makes one too, and gives it no handle. */
#ifndef MV_REQUEST_H
#define MV_REQUEST_H

#include "mpi_model/call.h"
#include "mpi_model/comm.h"
#include "mpi_model/datatype.h"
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
    /* Optional. The operation moves only when this is called. `for_all` says that the caller can do nothing without it.
     */
    int (*drive)(mv_request *request, bool for_all);
    /* Optional. Comes before `report`, while the buffers are still guarded. */
    void (*before_report)(mv_request *request);
    /* Optional. Tells the observers' `memory_lent` what a request that is not blocking keeps of the program's. */
    void (*list_memory)(mv_request *request);
    bool must_complete; /* while active, it can be neither freed nor cancelled */
} mv_request_class;

/* The first member of each kind of request. */
struct mv_request {
    mv_object object;
    const mv_request_class *class;
    mv_rank *rank;
    mv_comm *comm; /* NULL in a generalized request */
    mv_operation *operation;
    mv_request *companion; /* the send of an MPI_Isendrecv, which is otherwise its receive; see companion.h */
    mv_form form;
    bool active;
    bool reported;
    bool freed;          /* a generalized request keeps its handle until it is done, for MPI_Grequest_complete */
    bool lingers;        /* an abandoned operation goes on in it, so it is never destroyed */
    const char *purpose; /* for its operation */
    mv_origin *left_pending_by;
    int listed_at;                 /* 1 + its index in the array that a call is reading, or 0 */
    struct mv_busy_buffer *guards; /* the buffers that it has in flight; see audit/buffers.c */
    struct mv_loan *loans;         /* see audit/loans.c */
    struct mv_orphan *orphan;      /* see audit/freed_requests.c */
    const mv_data *spared;         /* NULL, or the part of its receive buffer that no library writes */
};

/* Allocates `bytes` of zeroes that start with a request. Its operation lies `operation_at` bytes in. */
void *mv_request_new(mv_call *call, const mv_request_class *class, size_t bytes, size_t operation_at, mv_comm *comm);
void mv_request_destroy(mv_request *request);
/* Does with a new request what the form of the call asks: waits for it, starts it, or only hands it out. */
int mv_request_launch(mv_call *call, mv_request *request, mv_launch launch, MPI_Status *status);
int mv_request_start(mv_call *call, mv_request *request);
/* For a class's start. `peer` is as in mv_exposure_on. False if the operation has failed before it could begin. */
bool mv_request_expose(mv_request *request, int peer);
/* Its operation, ready for a wait. */
mv_operation *mv_request_awaited(mv_request *request);
/* The error that a fault gives an operation or a probe; the rank learns of the fault. */
int mv_fail_by_fault(mv_call *call, mv_comm *comm, const mv_exposure *exposure, int fault);
/* The error for a request whose operation is interrupted. */
int mv_request_interrupt(mv_call *call, mv_request *request);
void mv_request_left_pending(mv_request *request, const mv_call *call);
int mv_request_report(mv_call *call, mv_request *request, MPI_Status *status);
/* Reports, and makes the request inactive. One that is not persistent is destroyed, and *handle, if given, nulled. */
int mv_request_finish(mv_call *call, mv_request *request, MPI_Request *handle, MPI_Status *status);
/* Takes the handle away. An active request goes on, and is destroyed when it is done. */
int mv_request_free(mv_call *call, mv_request *request);
/* For a class's list_memory. */
void mv_request_keeps_buffer(mv_request *request, const mv_data *data);
/* For an operation that has nothing to wait for. */
void mv_request_done_at_once(mv_request *request);

#endif
