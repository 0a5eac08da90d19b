/* Ranks that die, links that break and communicators that are revoked, as the User Level Failure Mitigation proposal
 * (ULFM) has them.
 *
 * A fault fails nothing by itself. It allows the operations that it strikes to fail, and obliges those that would
 * otherwise wait for ever; the driver says which do, and when. Only once a rank has been told of a failure do its later
 * operations fail for certain. */
#ifndef MV_FAILURE_H
#define MV_FAILURE_H

#include "mpi_model/comm.h"
#include "mpi_model/operation.h"

/* A fault is the number of the process that is lost, or this. */
enum { MV_REVOCATION = -1 };

/* What a constructor waits for beyond the communicator that its steps run on. The members share one, and add to it. */
typedef struct mv_reliance {
    int references, leavers;
    uint32_t position;
    mv_context *parent;  /* whose revocation counts; may be NULL */
    mv_context *members; /* whose revocation and deaths count; may be NULL */
    int process;         /* whose death counts; or MV_NO_PEER */
} mv_reliance;

/* In between, the member's collectives on `comm` are exposed to comm->reliance too. `parent` may be NULL. */
void mv_reliance_begin(mv_comm *comm, mv_comm *parent);
void mv_reliance_end(mv_comm *comm);
void mv_reliance_release(mv_reliance *reliance);
void mv_rely_on_process(mv_reliance *reliance, int process);
void mv_rely_on_members(mv_reliance *reliance, mv_context *members);

/* `peer` is a rank of the communicator, MPI_ANY_SOURCE or MV_EVERY_MEMBER. */
mv_exposure mv_exposure_on(const mv_comm *comm, int peer);
/* Whether the fault, if it has happened, can fail what `rank` does with that exposure. */
bool mv_fault_strikes(int fault, const mv_rank *rank, const mv_exposure *exposure);
bool mv_revocation_strikes(const mv_context *revoked, const mv_exposure *exposure);
bool mv_context_has_process(mv_context *context, int process);
/* Whether it is revoked, or has a dead member. */
bool mv_context_is_faulty(mv_context *context);

/* The driver never resumes the rank. */
void mv_rank_die(mv_rank *rank);
/* The two processes live, but can no longer reach each other. */
void mv_sever(int a, int b);
bool mv_context_is_severed(mv_context *context);
void mv_comm_revoke(mv_comm *comm);

/* A receive from MPI_ANY_SOURCE that has a request outlasts a death: only the wait for it fails. */
static inline bool mv_fault_only_interrupts(int fault, const mv_exposure *exposure, bool blocking) {
    return fault != MV_REVOCATION && exposure->peer == MPI_ANY_SOURCE && !blocking;
}

/* The operation is done for its rank, and has failed. What it has set going goes on unseen, so that no message takes
 * the place of another; but a blocking receive from MPI_ANY_SOURCE takes none. */
void mv_operation_abandon(mv_operation *operation, int fault);
/* Fails all that the wait is for and a fault strikes, as a library does that hears of each fault at once. */
void mv_wait_take_failures(mv_wait *wait);

void mv_learn_of_death(mv_rank *rank, int process);
bool mv_has_acknowledged(const mv_rank *rank, int acknowledged, int process);
/* The rank is told that the fault has failed something with that exposure. */
void mv_comm_learn(mv_comm *comm, mv_rank *rank, const mv_exposure *exposure, int fault);
/* Whether what it has been told fails a new operation, and if so, by which fault. */
bool mv_comm_knows_fault(const mv_comm *comm, const mv_exposure *exposure, int *fault);

#endif
