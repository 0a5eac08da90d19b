/* The algorithms of the collectives. Each adds one rank's steps to a plan.
 *
 * Every collective has a direct algorithm, in which a rank waits only for the data that it needs. That is the most
 * that MPI allows, so it is what mv_setup.direct selects; otherwise the choice is one that scales. */
#ifndef MV_ALGORITHMS_H
#define MV_ALGORITHMS_H

#include "coll/plan.h"

/* One piece of data for each peer, packed in the order of their ranks. */
typedef struct mv_pieces {
    mv_span all;
    MPI_Count each;           /* the size of every piece, unless there are offsets */
    const MPI_Count *offsets; /* one more than there are peers */
} mv_pieces;

static inline MPI_Count mv_piece_offset(const mv_pieces *pieces, int peer) {
    return pieces->offsets ? pieces->offsets[peer] : peer * pieces->each;
}

static inline mv_span mv_piece_range(const mv_pieces *pieces, int first, int end) {
    MPI_Count offset = mv_piece_offset(pieces, first);
    return mv_subspan(pieces->all, offset, mv_piece_offset(pieces, end) - offset);
}

static inline mv_span mv_piece(const mv_pieces *pieces, int peer) {
    return mv_piece_range(pieces, peer, peer + 1);
}

/* Where `root` appears, it is the program's argument: on an intercommunicator it may be MPI_ROOT or MPI_PROC_NULL. */
void mv_add_barrier(mv_plan *plan);
/* A barrier that takes as long as gathering `bytes` from every member at every member. */
void mv_add_exchange(mv_plan *plan, MPI_Count bytes);
void mv_add_bcast(mv_plan *plan, mv_span data, int root);
/* `pieces` counts only at the root, and `mine` everywhere else and at a root that does not work in place. */
void mv_add_scatter(mv_plan *plan, const mv_pieces *pieces, const mv_span *mine, int root, bool uniform);
void mv_add_gather(mv_plan *plan, const mv_span *mine, const mv_pieces *pieces, int root, bool uniform);
/* The rank's own piece is in place. */
void mv_add_allgather(mv_plan *plan, const mv_pieces *pieces);
void mv_add_alltoall(mv_plan *plan, const mv_pieces *out, const mv_pieces *in);
/* In a reduction `data` holds the rank's input, and then its result if it gets one. */
void mv_add_reduce(mv_plan *plan, mv_span data, int root, bool commutes);
void mv_add_allreduce(mv_plan *plan, mv_span data);
void mv_add_scan(mv_plan *plan, mv_span data, bool inclusive);

/* Scratch memory, unless the data that it is for has none. */
static inline mv_span mv_plan_scratch_for(mv_plan *plan, mv_span data, MPI_Count bytes) {
    return data.start ? mv_plan_scratch(plan, bytes) : (mv_span){NULL, bytes};
}

/* The binomial tree over `size` ranks, numbered from its root. A rank's subtree is the `reach` ranks from itself on,
 * cut off at `size`; its parent is `reach` below it; its children are 1, 2, 4... above it, short of `reach`. */
static inline int mv_binomial_reach(int position, int size) {
    int reach = 1;
    while (reach < size && !(position & reach))
        reach *= 2;
    return reach;
}

#endif
