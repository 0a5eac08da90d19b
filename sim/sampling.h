/* SMPI's sampled loops: the first iterations run and are timed, and their mean stands for all. */
#ifndef MV_SAMPLING_H
#define MV_SAMPLING_H

#include <mpi.h>
#include <stdbool.h>

/* For mv_cost_model. */
bool mv_sampling_goes_on(mpiverse_loop *loop, bool has_more);

#endif
