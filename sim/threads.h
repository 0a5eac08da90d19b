/* Threads in simulated time. Each is an actor, so their computations share the host's cores as those of ranks do. */
#ifndef MV_SIM_THREADS_H
#define MV_SIM_THREADS_H

#include "mpi_model/driver.h"

/* `spins` is for a thread in a loop that only another can end. */
void mv_sim_threads_start(void (*spins)(bool is_endless));
/* For mv_driver and mv_host_hooks. */
void mv_sim_thread_calls(struct mv_call *call);
void mv_sim_thread_joins(struct mv_call *call, const struct mv_comm *comm);
int mv_sim_processors(int rank);

#endif
