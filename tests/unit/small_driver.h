/* The smallest driver that can search. Ranks are coroutines, and messages arrive at once. When no rank can run, it
 * branches on the sender for a wildcard receive, or else on the request for a wait for any. It has no reduction and
 * looks for no later alternatives, so the count of executions can be derived by hand. */
#ifndef MV_SMALL_DRIVER_H
#define MV_SMALL_DRIVER_H

#include "coll/choice.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"
#include "requests/transfer.h"

enum { MV_TEST_MOST_RANKS = 9 };

typedef struct mv_test_job {
    void (*program)(mv_comm *world);
    int ranks;                           /* two on each host */
    bool unbuffered;                     /* a send of the program's waits for its receive */
    const char *profile;                 /* the default is "standard" */
    const mv_algorithm_set *collectives; /* the default is mv_library_algorithms */
    const mv_observer *observer;
} mv_test_job;

/* Sums over all executions. */
typedef struct mv_tally {
    int executions, deadlocks, messages, findings;
    mv_finding_kind latest_finding;
} mv_tally;

mv_tally mv_test_explore(mv_test_job job);

/* The running rank enters a new call. */
mv_call *mv_test_call(mv_function function);
/* These start a request, and wait for it unless there is a `handle`. */
int mv_test_send(mv_comm *comm, mv_data data, int peer, mv_send_mode mode, MPI_Request *handle);
int mv_test_receive(mv_comm *comm, mv_data data, int peer, MPI_Request *handle);

static inline mv_data mv_test_ints(int *values, int count) {
    return (mv_data){values, count, mv_datatype_builtin(MPI_INT)};
}

#endif
