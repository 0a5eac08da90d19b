/* What one MPI library does where the standard allows several things. */
#ifndef MV_PROFILE_H
#define MV_PROFILE_H

#include "wire/algorithms.h"

#include <stdbool.h>

/* What a call that completes all of its requests does when one of them fails. */
typedef enum mv_on_failure {
    MV_MAY_RETURN,   /* it returns early or keeps waiting */
    MV_RETURNS,      /* it returns with whatever is complete */
    MV_KEEPS_WAITING /* it notices only when all are complete */
} mv_on_failure;

/* The status of a request that is left pending because a process has died. */
typedef enum mv_after_death { MV_EITHER_CLASS, MV_PLAIN_PENDING, MV_PROC_FAILED_PENDING } mv_after_death;

/* What leaves its order under the hint mpi_assert_allow_overtaking: messages and receives, or less. */
typedef enum mv_what_overtakes { MV_ALL_OVERTAKE, MV_MESSAGES_OVERTAKE, MV_NONE_OVERTAKE } mv_what_overtakes;

/* How many of something a program can count on. */
typedef struct mv_supply {
    int most;
    const char *says; /* who says so, as the middle of a sentence */
} mv_supply;

typedef struct mv_profile {
    const char *name;
    mv_on_failure waitall, testall;
    /* If not 0, Waitall takes this many entries at a time, and leaves all that follow the first failure pending. */
    int waitall_batch;
    /* If not 0, a library that this stands for has a bug past a failing batch of this size. It is only warned of. */
    int mislabels_past;
    mv_after_death after_death;
    mv_what_overtakes overtaking;
    mv_selector selector;
    mv_supply tags, comms;
    bool has_loose_comm_calls;      /* constructors need not wait, and MPI_Comm_free may */
    bool reorders_whole_topologies; /* MPI_Cart_create and MPI_Graph_create make use of `reorder` */
    bool reorders_dist_graphs;
    bool waitall_writes_success;   /* MPI_ERROR is set even when nothing failed */
    bool ignores_unused_type;      /* with a count of 0, the datatype may be MPI_DATATYPE_NULL */
    bool rejects_split_element;    /* a message may not end inside a basic element of a buffer with gaps */
    bool has_lxor_on_floats;       /* MPI_LXOR takes floating types */
    bool notices_short_bcast;      /* a Bcast fails where it brings less than the count says */
    bool exscan_needs_two_buffers; /* even at rank 0, which gets no result */
    bool keeps_one_point;          /* MPI_Cart_sub with no dimension left gives only rank 0 a communicator */
    bool counts_pairs_whole;       /* a predefined pair is one element, unless it is part of a derived type */
    bool falls_back_on_world;      /* where no error handler has been set, that of MPI_COMM_WORLD applies */
    bool handler_gets_cause;       /* an error handler sees the failed request's code, not MPI_ERR_IN_STATUS */
    bool waits_in_window_calls;    /* wherever it may: in making a window, a fence, MPI_Win_start and a lock */
} mv_profile;

/* NULL if there is none of that name. */
const mv_profile *mv_profile_named(const char *name);

#endif
