/* Whether a rank's loop of polls goes on for ever if they all miss and no other rank changes its memory.
 *
 * There are two proofs. The rank comes back to a state that it was in, with all its memory. Or its code shows that what
 * it changes has no bearing on the loop; see host/foresight.h. No number of misses is one. */
#ifndef MV_ENDLESS_H
#define MV_ENDLESS_H

#include "host/registers.h"
#include "mpi_model/finding.h"
#include "mpi_model/operation.h"

/* With nothing else happening, in all ranks; after so many a driver says that it cannot tell. */
enum { MV_MOST_IDLE_POLLS = 1 << 30 };

/* A look at a few polls in a row. All zeroes is one that is closed. */
typedef struct mv_trial {
    bool is_open, is_endless;
    int calls, misses;
    int foreseen; /* the count of misses that bears out what the code has shown, or 0 */
    uint64_t changes;
    mv_registers at_entry;
    mv_map states; /* of earlier trials too */
} mv_trial;

void mv_trial_open(mv_trial *trial);
/* Something has happened that the rank may yet notice. */
void mv_trial_forget(mv_trial *trial);

/* The running rank enters a call, and has not been suspended in it. */
static inline void mv_trial_at_call(mv_trial *trial) {
    trial->calls += trial->is_open;
    trial->at_entry = mv_entry_registers;
}

/* Its poll misses, while the trial is open. `outside` is a hash of what else is part of its state. */
void mv_trial_at_miss(mv_trial *trial, const mv_wait *wait, uint64_t outside);

/* For a rank whose loop has neither ended nor been shown to be endless. */
mv_finding *mv_finding_of_long_loop(const mv_rank *rank);

#endif
