/* What is known of a state on the path, in which no rank can run. It lies in the attempt's heap.
 *
 * A state has a *common* part, which is all that one rank could come to see of the others, and a *private* part for
 * each rank. Its *behaviour* is a hash of all that the ranks do to each other in all the executions from there. */
#ifndef MV_MERGING_STANDSTILL_H
#define MV_MERGING_STANDSTILL_H

#include "mpi_model/operation.h"

/* The *front* of a state is the events on which later ones can depend: each rank's latest, and then the start and the
 * completion of each operation in flight. States with one common part have them in the same order. */
typedef unsigned __int128 mv_front_set;
enum { MV_LONGEST_FRONT = 128 };

/* Something that may come about for a rank without its help: it is sent a message, or an operation of its is done. */
typedef struct mv_prospect {
    mv_front_set follows; /* by way of later events only */
    uint64_t subject;     /* the name of the inbox, or the operation's label */
    mv_envelope envelope;
    int rank, sender; /* the latter is -1 for an operation */
} mv_prospect;

typedef struct mv_prospects {
    MV_ARRAY(mv_prospect) known;
    bool are_any; /* there were too many to keep */
} mv_prospects;

/* All that is kept of the executions from a state. */
typedef struct mv_future {
    uint64_t behaviour;
    double executions; /* that a search without merging has */
    mv_prospects prospects;
} mv_future;

typedef struct mv_private_state {
    uint64_t hash, layout;
    mv_front_set choices; /* its latest event, and the matches of its wildcards that this does not follow */
    int event;            /* the rank's latest */
    long visits, file_uses;
    uint64_t files; /* stands for what it has done to those */
} mv_private_state;

typedef struct mv_standstill {
    int node, events; /* how many come before it */
    uint64_t common;
    uint64_t step;    /* what the ranks have done since the one before */
    mv_future future; /* as far as it has been searched */
    int front_length, front[MV_LONGEST_FRONT];
    mv_private_state ranks[];
} mv_standstill;

typedef MV_ARRAY(mv_standstill *) mv_standstills;

#endif
