/* How far the recorded execution gets on a library that does only what it must.
 *
 * Such a library buffers no standard send, holds every rank in a collective until all have entered, and does not give
 * up on MPI_Waitall after a failure. Where it has a choice to make, it makes the recorded one, and buffers whatever
 * that needs. If this stops short of the end, the state that it stops in is a deadlock; and if any mix of buffering
 * deadlocks on a prefix of the execution, this stops short. */
#ifndef MV_DEADLOCK_REPLAY_H
#define MV_DEADLOCK_REPLAY_H

#include "checker/graph/prefix.h"

typedef struct mv_reach {
    bool *happened;      /* for each event */
    int *next;           /* for each mv_thread_at, its first event that has not; MV_NEVER if all have */
    bool whole;          /* it is the execution as it ran */
    bool lenient;        /* sends and collectives are never to blame */
    bool excuses;        /* nor are those whose deadlocks are suppressed */
    bool loses_messages; /* see inject/losses.h */
    MV_ARRAY(const mv_op_record *) buffered; /* sends and collectives that a recorded choice needed to end early */
} mv_reach;

mv_reach mv_deadlock_replay(bool lenient);
/* Likewise with `excuses`. */
mv_reach mv_deadlock_replay_with_excuses(const mv_reach *before);
/* The same on a library that lets each victim come to its death, and then loses what it can of its messages. False if
 * that can make no difference. */
bool mv_deadlock_replay_with_losses(bool lenient, mv_reach *reach);
/* In the middle of an execution without faults: extends `mv_run.settled`, from which later replays go on. */
void mv_deadlock_replay_so_far(bool lenient);
mv_prefix mv_prefix_of_reach(const mv_reach *reach);
/* The whole execution. */
mv_reach mv_reach_all(void);
/* Without a reach, all that has happened so far counts. */
static inline bool mv_reach_holds(const mv_reach *reach, int event) {
    return !reach || reach->happened[event];
}

/* Whether every library has to complete the request, in that state. */
bool mv_must_complete(const mv_reach *reach, const mv_entry *entry);
/* The call that mv_thread_at(index) is stuck in, or NULL if it has ended or not begun. */
const mv_call_record *mv_reach_call(const mv_reach *reach, int index);

#endif
