/* The choice of a method for one call. Every member comes to the same one, from its own arguments. */
#ifndef MV_CHOICE_H
#define MV_CHOICE_H

#include "coll/pieces.h"
#include "coll/team.h"
#include "mpi_model/driver.h"
#include "wire/algorithms.h"

/* What a call is like, apart from its data. */
typedef struct mv_traits {
    mv_method method; /* if there is one, it takes the place of what the user has forced */
    bool nonblocking; /* or persistent */
    bool varies;      /* the pieces have sizes of their own */
    bool has_types;   /* and datatypes of their own */
    bool in_place;
    bool commutes, predefined; /* of a reduction's op */
    MPI_Count element;         /* the bytes of a reduction's datatype */
} mv_traits;

/* For a part of the call. */
static inline mv_traits mv_using(mv_traits traits, mv_method method) {
    traits.method = method;
    return traits;
}

typedef struct mv_question {
    mv_collective collective;
    const mv_team *team; /* across an intercommunicator, the side without the root */
    bool inter;
    MPI_Count bytes; /* of one rank, in Allgatherv on average, and in Alltoall of one pair */
    mv_traits traits;
} mv_question;

/* One rank's part in a collective within a team. What the collective does not have is zero. */
typedef struct mv_arguments {
    const mv_team *team;
    int root;
    /* Of Bcast. In Reduce and Allreduce it holds the rank's input, and then its result if it gets one. */
    mv_span data;
    /* The rank's piece in Scatter and Gather; NULL at a root that has it in place. */
    const mv_span *mine;
    /* One for each rank: those of the root in Scatter and Gather, those of Allgather with the rank's own in place,
     * those that Alltoall receives, and the operand of Reduce_scatter, whose own piece gets the result. */
    const mv_pieces *pieces;
    const mv_pieces *out; /* what Alltoall sends, to the rank itself too */
    mv_traits traits;
} mv_arguments;

/* What a file that is named in MV_ALGORITHM_FILES defines. */
typedef struct mv_algorithm {
    /* Adds the rank's steps; see plan.h and team.h. Spans may have no memory, so it must not look into them. */
    void (*add)(mv_plan *plan, const mv_arguments *given);
    /* NULL if it always does. Where it does not, the selector picks another. */
    bool (*applies)(const mv_question *asked);
} mv_algorithm;

/* NULL for a method that the collective's own file implements. */
const mv_algorithm *mv_algorithm_of(mv_method method);

/* The algorithms that a driver has collectives use: a choice of method where there are several, and otherwise the one
 * algorithm. Those that go across are for intercommunicators. See algorithms.h for the arguments. */
typedef struct mv_algorithm_set {
    mv_method (*choose)(const mv_question *asked);
    void (*exchange)(mv_plan *plan, MPI_Count bytes);
    void (*reduce_linear)(mv_plan *plan, const mv_team *team, mv_span data, int root);
    void (*barrier_across)(mv_plan *plan);
    void (*allgather_across)(mv_plan *plan, mv_span mine, const mv_pieces *pieces, mv_traits traits);
    void (*alltoall_across)(mv_plan *plan, const mv_pieces *out, const mv_pieces *in);
    void (*reduce_across)(mv_plan *plan, mv_span data, int root, mv_traits traits);
    void (*allreduce_across)(mv_plan *plan, mv_span data, mv_traits traits);
    void (*reduce_scatter)(mv_plan *plan, const mv_pieces *pieces, mv_traits traits);
} mv_algorithm_set;

/* A rank waits only for the data that it needs, which is the most that MPI allows. Every send must be buffered. */
extern const mv_algorithm_set mv_direct_algorithms;
/* Those of a real library, or of the user's choice. */
extern const mv_algorithm_set mv_library_algorithms;

static inline mv_method mv_choose(const mv_question *asked) {
    return mv_the_driver.collectives->choose(asked);
}

/* The forced method, if it applies; else the selector's. */
mv_method mv_library_choose(const mv_question *asked);
mv_method mv_select(const mv_question *asked);
/* Of any version. Some algorithms have a variant for that library. */
bool mv_selects_as_open_mpi(mv_collective collective);
bool mv_method_applies(const mv_question *asked, mv_method method);

static inline mv_method mv_choose_among(mv_collective collective, const mv_team *team, MPI_Count bytes,
                                        mv_traits traits) {
    return mv_choose(&(mv_question){collective, team, false, bytes, traits});
}

/* For a collective with a root, on either kind of communicator. */
mv_method mv_choose_rooted(mv_collective collective, const mv_comm *comm, int root, MPI_Count bytes, mv_traits traits);

/* The selectors. Each gives a method that applies. */
mv_method mv_select_as_mpich(const mv_question *asked);
mv_method mv_select_as_open_mpi_4_0(const mv_question *asked);
mv_method mv_select_as_open_mpi(const mv_question *asked);
mv_method mv_select_as_open_mpi_5(const mv_question *asked);
mv_method mv_select_as_smpi(const mv_question *asked);

#endif
