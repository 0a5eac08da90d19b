/* Ranks that poll: what a miss costs, and when a run has come down to polls that can never succeed. */
#ifndef MV_SPIN_H
#define MV_SPIN_H

#include "mpi_model/operation.h"

typedef struct mv_pause {
    double seconds;
    bool is_firm; /* news does not cut it short */
} mv_pause;

void mv_spin_start(void);

/* How long the running rank is to pause for a miss. Switching ranks costs more than a poll does, so in a long run of
 * misses many share one pause, and the others have none. A rank that does nothing between its polls takes growing
 * steps, since it cannot tell. `price` is what an option has set for one poll, or 0. */
mv_pause mv_spin_time_of_miss(const mv_wait *wait, double price);
/* The running rank sleeps or computes, which ends its run of misses. */
void mv_spin_pause(void);

typedef enum mv_outlook {
    MV_HOPEFUL,
    MV_STUCK,
    MV_UNCLEAR, /* after very many misses */
} mv_outlook;

/* The running rank enters a call. */
void mv_spin_at_call(void);
/* A miss proves nothing: the program may be about to give up, or to send. So misses are counted while no message
 * moves, and now and then each rank's loop is put on trial. The run is stuck once all are shown to be endless. `wait`
 * is NULL for a rank that makes no call, and is known to be in such a loop. */
mv_outlook mv_spin_outlook(const mv_wait *wait, uint64_t clock_reads);
/* One that makes it unclear. */
const mv_rank *mv_spin_unproved_rank(void);
/* Something has happened that could end a poll: a message has moved, a fault has come, or a rank has ended. */
void mv_spin_progress(void);
long mv_spin_idle_polls(void);

#endif
