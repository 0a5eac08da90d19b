/* The ranks and their threads in simulated time, and whose turn it is. */
#ifndef MV_ACTORS_H
#define MV_ACTORS_H

#include "mpi_model/world.h"
#include "sim/agenda.h"
#include "sim/network.h"

typedef enum mv_actor_state {
    MV_RUNNABLE,
    MV_WAITING,
    MV_POLLING,
    MV_BUSY,
    MV_COMPUTING,
    MV_HELD,       /* see flow_control.h */
    MV_BLOCKED,    /* until another thread wakes it */
    MV_TIMING_OUT, /* the same, or until its alarm */
    MV_FINALIZING,
    MV_ENDED
} mv_actor_state;

/* That of a rank's first thread also has what belongs to the rank. */
typedef struct mv_actor {
    mv_rank *rank;
    mv_actor_state state;
    mv_link in_queue;
    mv_alarm alarm;
    mv_alarm death; /* its time is infinite if the host stays on */
    mv_activity computation;
    double flops;        /* of the computation that it is about to start */
    double ahead;        /* time that it has spent on the clock or in MPI's work, and has yet to wait out */
    double busy_until;   /* with MPI's work */
    double worked;       /* on that, in all */
    double carried;      /* of `ahead`, into its present call; see mv_processor_carries_on */
    double chores;       /* that start when its wait ends */
    int tasks;           /* that wait for that */
    double left_call_at; /* in real processor time, when computation is measured */
    double spun;         /* on the clock, since it last did anything else */
    uint64_t clock_reads;
    long idle_turns; /* since its latest call; see mv_work_idle */
    double waiting_since;
    double seconds, mpi_seconds, finalizing_seconds;
    struct mv_sim_poller *poller; /* see spin.c */
    int site;                     /* of its call, for recorder.c */
    double called_at;

    /* In a rank that has threads; see threads.c. */
    struct mv_rank_thread *thread;
    struct mv_actor *current, *sibling; /* the latter leads from the first to all that are alive */
    struct mv_actor *follower;
    int laggards;
    bool is_arriving;
} mv_actor;

typedef struct mv_actors_state {
    mv_actor *all;
    double now;
    mv_list runnable;
    mv_agenda agenda;
} mv_actors_state;

extern mv_actors_state mv_actors;

static inline mv_actor *mv_actor_self(void) {
    mv_actor *first = &mv_actors.all[mv_self->id];
    return first->current ? first->current : first;
}

/* From mv_actors.all on, through all ranks and their threads; NULL after the last. */
static inline mv_actor *mv_actor_after(const mv_actor *actor) {
    int next = actor->rank->id + 1;
    return actor->sibling ? actor->sibling : next < mv_world.setup.size ? &mv_actors.all[next] : NULL;
}

#define MV_EACH_ACTOR(each) for (mv_actor * (each) = mv_actors.all; (each); (each) = mv_actor_after(each))

/* What it is blocked on in MPI; or NULL. */
struct mv_wait *mv_wait_of_actor(const mv_actor *actor);
/* It can do nothing before another has, and does not poll. */
bool mv_actor_is_waiting(const mv_actor *actor);
void mv_actor_resume(mv_actor *actor);

void mv_actor_make_runnable(mv_actor *woken);
/* Of the running rank. */
void mv_actor_suspend(mv_actor_state state);
void mv_actor_suspend_for(mv_actor_state state, double seconds);

#endif
