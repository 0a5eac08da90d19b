/* What each parameter of each call is to a translation. generate_forms.py works that out from api/calls.txt. */
#ifndef MV_FORMS_H
#define MV_FORMS_H

#include "mpi_model/call.h"

typedef enum mv_sort {
    MV_SORT_POINTER,  /* that is passed on as it is */
    MV_SORT_BUFFER,   /* which may be MPI_BOTTOM or MPI_IN_PLACE */
    MV_SORT_ADDRESS,  /* which may be MPI_BOTTOM */
    MV_SORT_WEIGHTS,  /* which may be MPI_UNWEIGHTED or MPI_WEIGHTS_EMPTY */
    MV_SORT_VARIABLE, /* which may be MPI_T_PVAR_ALL_HANDLES */
    MV_SORT_NUMBER,   /* the detail is an mv_set */
    MV_SORT_HANDLE,   /* the detail is an mv_kind */
    MV_SORT_INTEGER,  /* that stands for a handle; likewise */
    MV_SORT_STATUS,
    MV_SORT_NARROW, /* an MPI_Aint of MPI 1, which is a default integer in Fortran */
    MV_SORT_TEXT,
    MV_SORT_ABSENT, /* in Fortran */
} mv_sort;

/* 0 for a parameter that C passes by value. */
typedef enum mv_flow_of_argument { MV_READ = 1, MV_WRITTEN = 2 } mv_flow_of_argument;

/* An array's length is the argument at some position, or one of these. */
enum {
    MV_LENGTH_ONE = -1,
    MV_LENGTH_PEERS = -2,
    MV_LENGTH_SENT_TO_PEERS = -3, /* none if the send buffer is MPI_IN_PLACE */
    MV_LENGTH_DESTINATIONS = -4,
    MV_LENGTH_SOURCES = -5,
    MV_LENGTH_AT_ROOT = -6, /* the first argument */
};

typedef struct mv_parameter {
    uint8_t sort, detail, flow;
    int8_t length;
    bool is_wide;  /* a number of 64 bits */
    bool is_shown; /* in an mv_origin */
} mv_parameter;

enum { MV_MOST_PARAMETERS = 14 };

typedef struct mv_form_of_call {
    /* Calls the body with the model's arguments, and gives the bits of its result. NULL if there is no body. */
    long (*invoke)(mv_call *call, const long *arguments);
    uint8_t count;
    int8_t comm_at, root_at; /* -1 if it has none */
    mv_parameter result;     /* an error code is a number of MV_ERROR_CLASSES */
    mv_parameter parameters[MV_MOST_PARAMETERS];
} mv_form_of_call;

extern const mv_form_of_call mv_forms[MV_FUNCTIONS];

#endif
