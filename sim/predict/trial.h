/* One collective with one size and one algorithm, on all ranks. Its root is rank 0. */
#ifndef MV_TRIAL_H
#define MV_TRIAL_H

#include "coll/plan.h"
#include "wire/algorithms.h"

typedef struct mv_trial {
    mv_collective collective;
    int algorithm;
    MPI_Count bytes;
    bool needs_selection; /* it is wanted only if the library would pick it */
} mv_trial;

/* The job's trials, in its order; false past the last. */
bool mv_trial_at(int index, mv_trial *trial);
/* The rank's view of the communicator that they run on. The rank counts as initialized from then on. */
mv_comm *mv_trial_comm(mv_rank *rank);
/* Fills `call` in for the running rank. */
void mv_trial_prepare_call(const mv_trial *trial, mv_call *call);
mv_plan *mv_trial_plan(const mv_trial *trial, mv_call *call);

#endif
