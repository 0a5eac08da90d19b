/* Joins the host's threads to the model's ranks. The model knows one call and one wait of a rank: its current thread's.
 */
#ifndef MV_RUNTIME_THREADS_H
#define MV_RUNTIME_THREADS_H

#include "host/threads/threads.h"
#include "mpi_model/call.h"
#include "mpi_model/comm.h"
#include "mpi_model/finding.h"
#include "mpi_model/operation.h"

/* The `note` of a host's thread. */
typedef struct mv_rank_thread {
    mv_rank *rank;
    mv_host_thread *host;
    mv_call *call; /* these two are the rank's while it is the current one */
    mv_wait *wait;
    const mv_comm *joined; /* by a collective in its latest call */
    bool has_warned;       /* in the first of a rank */
    void *note;            /* the driver's */
} mv_rank_thread;

/* For mv_thread_client.created. */
mv_rank_thread *mv_rank_thread_new(mv_host_thread *host, void *note);
/* Makes it the one that mv_rank_resume runs. */
void mv_rank_thread_select(mv_rank_thread *thread);
/* Of one that may or may not be the current one. */
mv_call *mv_call_of_thread(const mv_rank_thread *thread);
mv_wait *mv_wait_of_thread(const mv_rank_thread *thread);

static inline mv_rank_thread *mv_rank_thread_of(const mv_host_thread *host) {
    return host->note;
}

/* Adds the place of one that waits for ever for its rank's other threads, or for a loop to end. `purpose` continues "it
 * waits ", and is NULL for a loop. Without `is_there` it has gone on since, and the place is not known. */
void mv_deadlock_add_thread(mv_finding *finding, mv_rank_thread *thread, const char *purpose, bool is_there);
/* Gives a deadlock its message if no call of MPI has. */
void mv_deadlock_blame_threads(mv_finding *finding);

#endif
