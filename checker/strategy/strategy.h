/* A strategy answers the choices of an execution. It sees their kinds and their numbers of branches, and no MPI.
 *
 * Branch 0 is always the default. The interface follows shuttle's Scheduler. */
#ifndef MV_STRATEGY_H
#define MV_STRATEGY_H

#include <stdbool.h>
#include <stdint.h>

typedef enum mv_choice_kind {
    /* One of the alternatives that there are now. MV_BACKTRACK puts those to sleep, and waits for a new one. */
    MV_CHOICE_RACE,
    /* A poll misses; or with MV_BACKTRACK it waits until it can succeed. */
    MV_CHOICE_POLL,
    /* The same, but an execution backtracks at only one of these, so that they add up as injections do. */
    MV_CHOICE_LATE_POLL,
    /* A poll that can succeed does; or it misses, the more often the higher the branch. */
    MV_CHOICE_RETRY,
    /* Nothing is held back; or something is, for the longest with branch 1 and the shortest with the last. */
    MV_CHOICE_HOLD,
    /* Nothing happens; or one of the ways, from 1 on, in which a failure or a delay can be injected here. */
    MV_CHOICE_INJECTION,
    /* Which of the choices that are pending comes first. An exhaustive search finds the same in any order. Of two
     * branches, the second puts off a match; more stand for the ranks. */
    MV_CHOICE_ORDER,
    /* A poll with no complete request waits; or it misses at once. */
    MV_CHOICE_HURRY,
} mv_choice_kind;

enum { MV_BACKTRACK = -1, MV_NO_NODE = -1 };

typedef struct mv_choice {
    mv_choice_kind kind;
    int alternatives;   /* at least 1; for an injection, a guess at its number of ways */
    int odds;           /* an injection is worth making once in so many times; 0 if it would hardly show */
    uint64_t signature; /* of what has led here */
    int rank;           /* that a retry or a hold slows down */
} mv_choice;

typedef struct mv_decision {
    int branch;
    int node; /* where the choice stands on the depth-first path; or MV_NO_NODE */
} mv_decision;

typedef struct mv_strategy {
    /* Before each execution. The same seed must give the same decisions. */
    void (*begin)(uint64_t seed);
    mv_decision (*choose)(const mv_choice *choice);
    bool misses_first; /* it is asked about polls; for any other, polls wait until they can succeed */
    bool deviates;     /* it is asked MV_CHOICE_RETRY and MV_CHOICE_HOLD */
    bool hurries;      /* it is asked MV_CHOICE_HURRY, unless the poll has only just missed */
} mv_strategy;

#endif
