/* The algorithms of the collectives. Each adds one rank's steps to a plan, and works on spans with or without memory.
 * The driver's mv_algorithm_set says which of them a call gets. */
#ifndef MV_ALGORITHMS_H
#define MV_ALGORITHMS_H

#include "coll/choice.h"
#include "coll/pieces.h"

/* Where `root` appears, it is the program's argument: on an intercommunicator it may be MPI_ROOT or MPI_PROC_NULL. */
void mv_add_barrier(mv_plan *plan, mv_traits traits);
/* A barrier that takes as long as gathering `bytes` from every member at every member. */
void mv_add_exchange(mv_plan *plan, MPI_Count bytes);
void mv_add_bcast(mv_plan *plan, mv_span data, int root, mv_traits traits);
/* `pieces` counts only at the root. `mine` is NULL where a rank has no piece, or has it in place. */
void mv_add_scatter(mv_plan *plan, const mv_pieces *pieces, const mv_span *mine, int root, mv_traits traits);
void mv_add_gather(mv_plan *plan, const mv_span *mine, const mv_pieces *pieces, int root, mv_traits traits);
void mv_add_allgather(mv_plan *plan, const mv_span *mine, const mv_pieces *pieces, mv_traits traits);
void mv_add_alltoall(mv_plan *plan, const mv_pieces *out, const mv_pieces *in, mv_traits traits);
/* In a reduction `data` holds the rank's input, and then its result if it gets one. */
void mv_add_reduce(mv_plan *plan, mv_span data, int root, mv_traits traits);
void mv_add_allreduce(mv_plan *plan, mv_span data, mv_traits traits);
/* `pieces` has one for each rank of the caller's group, whose own then holds its result. */
void mv_add_reduce_scatter(mv_plan *plan, const mv_pieces *pieces, mv_traits traits);
void mv_add_scan(mv_plan *plan, mv_span data, bool inclusive, mv_traits traits);

/* Parts of other algorithms. They may leave transfers under way, so a step that needs their result follows a fence. */
void mv_barrier_among(mv_plan *plan, const mv_team *team, mv_traits traits);
void mv_scatter_among(mv_plan *plan, const mv_team *team, const mv_pieces *pieces, const mv_span *mine, int root,
                      mv_traits traits);
void mv_gather_among(mv_plan *plan, const mv_team *team, const mv_span *mine, const mv_pieces *pieces, int root,
                     mv_traits traits);
void mv_bcast_among(mv_plan *plan, const mv_team *team, mv_span data, int root, mv_traits traits);
void mv_reduce_among(mv_plan *plan, const mv_team *team, mv_span data, int root, mv_traits traits);
/* The root takes the operands one by one, from the last rank's down. */
void mv_reduce_linear(mv_plan *plan, const mv_team *team, mv_span data, int root);
/* Likewise, but in the order that the machine has; and it finds out whether another would give other bits. */
void mv_reduce_in_any_order(mv_plan *plan, const mv_team *team, mv_span data, int root);
/* On an intercommunicator, leaves the reduction of the other group's operands in the `data` of rank 0. */
void mv_reduce_across_to_leaders(mv_plan *plan, mv_span data, mv_traits traits);
/* p - 1 rounds round a ring, after which the rank's own piece holds its result. The op must commute. */
void mv_reduce_scatter_ring(mv_plan *plan, const mv_team *team, const mv_pieces *pieces);
/* The pieces of a group's ranks, host by host: a copy, unless they are in that order. */
mv_pieces mv_sort_by_host(mv_plan *plan, const mv_hosts *hosts, const mv_pieces *pieces);
/* The rank's own piece is in place. */
void mv_allgather_among(mv_plan *plan, const mv_team *team, const mv_pieces *pieces, mv_traits traits);

/* The members of mv_library_algorithms. */
void mv_library_exchange(mv_plan *plan, MPI_Count bytes);
void mv_library_barrier_across(mv_plan *plan);
void mv_library_allgather_across(mv_plan *plan, mv_span mine, const mv_pieces *pieces, mv_traits traits);
void mv_library_alltoall_across(mv_plan *plan, const mv_pieces *out, const mv_pieces *in);
void mv_library_reduce_across(mv_plan *plan, mv_span data, int root, mv_traits traits);
void mv_library_allreduce_across(mv_plan *plan, mv_span data, mv_traits traits);
void mv_library_reduce_scatter(mv_plan *plan, const mv_pieces *pieces, mv_traits traits);

/* data = data op other, which spoils `other`. */
static inline void mv_plan_append_operand(mv_plan *plan, mv_span data, mv_span other) {
    mv_plan_reduce(plan, data, other);
    mv_plan_copy(plan, other, data);
}

#endif
