/* What a call that completes several requests has given the program, for reports, warnings and coverage. */
#ifndef MV_RESULTS_H
#define MV_RESULTS_H

#include "requests/request.h"

/* The arguments of a call that completes requests. */
typedef struct mv_completion {
    mv_rule rule; /* MV_ALL, MV_ONE or MV_SOME */
    bool polls;
    int count;
    MPI_Request *handles;
    /* The outputs. Those that the call lacks are NULL. */
    int *flag;
    int *completed;
    int *indices; /* under MV_ONE, the index */
    MPI_Status *statuses;
    bool only_looks; /* the requests stay as they are */
} mv_completion;

/* One entry of the call's array. */
typedef struct mv_result {
    mv_request *request;    /* while it is active */
    mv_function started_by; /* MV_FN_NONE for an entry that was null or inactive */
    int code;
    bool has_status; /* Waitsome and Testsome give one only to some */
} mv_result;

/* The call is about to return MPI_ERR_IN_STATUS if call->cause is set; otherwise it has `missed`, or not. */
void mv_note_results(mv_call *call, const mv_completion *asked, const mv_result *results, bool missed);

#endif
