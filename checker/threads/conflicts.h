/* The orders of the steps of two threads that do not commute, such as sends with one tag, or the taking of one lock.
 *
 * Each such step is a choice with one alternative: now. It follows the earlier steps that it conflicts with, and if
 * nothing else puts it after one of those, the two are a race. The earlier one then gets a backtrack point, at which
 * its thread sleeps until another has made a conflicting step.
 *
 * Steps conflict if they have one subject and their patterns overlap, as those of two receives do. */
#ifndef MV_THREADS_CONFLICTS_H
#define MV_THREADS_CONFLICTS_H

#include "checker/threads/interleaver.h"

typedef enum mv_subject_kind {
    MV_OF_RECEIVES,
    MV_OF_SENDS, /* whose tags matter only until someone asks for any tag */
    MV_OF_RULE,  /* the steps are an error if they meet, so they follow nothing; all that is wanted is to make them meet
                  */
    MV_OF_DATA,  /* a lock, a window or a file. It can have very many orders, most of which are alike */
} mv_subject_kind;

typedef struct mv_subject {
    mv_subject_kind kind;
    const mv_inbox *inbox;
    bool decides;  /* a lock under which threads wait in MPI, or make conflicting calls: all its orders count */
    mv_map latest; /* for each key of a pattern, the latest step of each thread */
    MV_ARRAY(struct mv_step *) sleepers;
    mv_lock_history history;
} mv_subject;

typedef struct mv_step {
    mv_subject *subject;
    mv_envelope pattern;
    mv_thread *thread;
    bool is_choice, takes_lock, is_sighting; /* the last: a probe has found something */
    const void *site;                        /* unless it is in a call of MPI */
    const char *purpose;

    int event, node;
    int reversals; /* of MV_OF_DATA, before it */
    int wakers;
    const struct mv_step *waker;
    const mv_thread *rival, *lesser_rival; /* the latest that race with it; the second in a way that may not count */
    int lists;                             /* of its subject, that it is in */
    bool is_mentioned;
} mv_step;

/* A pattern that conflicts with all others. */
#define MV_WITH_ALL ((mv_envelope){MPI_ANY_SOURCE, MPI_ANY_TAG})
/* The tag of the steps that release a lock. Those that take it have 0. */
enum { MV_TAG_OF_RELEASE = 1 };

void mv_conflicts_begin(void);
/* Of the running rank. */
mv_subject *mv_subject_of(mv_subject_kind kind, uint64_t key);

/* A step of the running thread has three parts, and mv_make_step does them all. The first notes its races. The second
 * returns false if the thread has slept, and then the first is due again. */
mv_step *mv_step_new(mv_subject *subject, mv_envelope pattern);
void mv_step_arrive(mv_step *step);
bool mv_step_is_due(mv_step *step);
void mv_step_finish(mv_step *step);
void mv_make_step(mv_step *step);

/* The running thread could not be where it is if the other had not come to that event. */
void mv_follow_thread(const mv_thread *other, int event, const char *purpose, int point);
/* Whether another thread has made a step that conflicts with it, in whatever order. */
bool mv_has_rival(const mv_step *step);
/* The locks that the running thread holds decide something about MPI. */
void mv_held_locks_decide(void);
/* A record of a stay of the running thread that is no call of MPI. */
mv_call_record *mv_stay_new(mv_call_record_kind kind, const char *purpose);

/* After an execution. */
void mv_find_orders_of_threads(void);
bool mv_has_unexplored_lock_race(void);

#endif
