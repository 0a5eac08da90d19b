/* What the checker keeps of a thread in a rank that has several, and of that rank's threads together. */
#ifndef MV_THREADS_INTERLEAVER_H
#define MV_THREADS_INTERLEAVER_H

#include "checker/graph/records.h"
#include "runtime/threads.h"

typedef enum mv_pause_kind {
    MV_NOT_PAUSED,
    MV_OUT_OF_TURN, /* in a replay */
    MV_HELD_LATE,   /* until a standstill */
    MV_AT_LOCK,     /* likewise, and with all others there */
    MV_IN_LONG_LOOP,
} mv_pause_kind;

/* A thread has run from one of its points to another, and no other of its rank meanwhile. */
typedef struct mv_turn {
    mv_thread *thread;
    int from, until;
} mv_turn;

typedef struct mv_thread_team {
    MV_ARRAY(mv_turn) turns;
    bool is_running;
    const mv_link *line; /* the schedule's for the turn that is next; NULL if there is none */
    bool are_late;       /* all threads but the first */
    int node;            /* of that choice */
    MV_ARRAY(mv_thread *)
    unseen; /* pairs, of which one has waited for the other in what may be a lock of their own making */
    long resumptions;
} mv_thread_team;

/* See loops.c. */
typedef struct mv_idler {
    long turns, next_pause; /* since it last did anything else */
    mv_map states;
    bool is_endless;
    mv_map memories;            /* that it has been woken for */
    long resumptions_of_others; /* when it last looked */
    mv_thread *waker;           /* which may have ended its loop */
    int waking, point;          /* the waker's latest event then, and its own point */
} mv_idler;

/* See probes.c. */
typedef struct mv_probed {
    const mv_op_record *send, *receive; /* the latter is the one with which the thread means to take it */
    MPI_Count bytes;
    mv_origin probe;
} mv_probed;

typedef struct mv_interleaver {
    mv_rank_thread *thread;
    mv_thread_team *team;
    mv_pause_kind pause;
    int points_on_record;
    long resumptions;

    bool is_at_call; /* and lets the others run first */
    bool has_asked;  /* for Python's global lock */

    bool is_blocked, is_for_lock;
    double timeout, deadline; /* of that; the first may be INFINITY */
    int waking;               /* the latest event of the thread that has ended it, or MV_NEVER */
    mv_thread *waker;

    /* See conflicts.c. */
    bool calls_mpi;
    bool has_missed, is_polling; /* its latest call was a poll in vain; and this one is a poll after such a one */
    int syncs;                   /* that it has used since its latest call that was no poll */
    mv_map known;                /* by name: 1 + the latest event of that thread which leads to its own */
    struct mv_step *attempt;
    MV_ARRAY(struct mv_subject *) held;
    MV_ARRAY(struct mv_step *) probes; /* that have not found anything yet */

    mv_idler idler;
    mv_probed probed;
} mv_interleaver;

static inline mv_thread *mv_thread_of_host(const mv_host_thread *host) {
    return mv_rank_thread_of(host)->note;
}

static inline int mv_number_of_thread(const mv_thread *thread) {
    return thread->interleaver->thread->host->number;
}

static inline mv_thread *mv_first_of_team(const mv_thread *thread) {
    return &mv_run.threads[mv_rank_of_thread(thread)];
}

#endif
