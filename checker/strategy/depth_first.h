/* The exhaustive strategy. It repeats the choices on a path and then extends that with defaults, as loom does; between
 * executions, mv_position_advance moves the path on to the next branch. */
#ifndef MV_DEPTH_FIRST_H
#define MV_DEPTH_FIRST_H

#include "checker/strategy/strategy.h"
#include "wire/position.h"

extern const mv_strategy mv_depth_first_strategy;
/* For the first execution. It takes the default schedule, which is on the path unless a rank polls. */
extern const mv_strategy mv_opening_strategy;

/* Once. The position has room for MV_MOST_NODES. */
void mv_path_use(mv_position *position);
mv_position *mv_path_position(void);
/* In the place of `begin`, for an execution that has been put back to a point on the path. */
void mv_path_go_on(void);
/* How many the execution has passed. */
int mv_path_next_node(void);
/* After `begin`: repeats the first execution that has come to that node, and leaves the path as it is. */
void mv_path_recall(int node);
bool mv_path_is_recalling(void);
/* This execution is the first that has come to the node, or repeats that one. */
bool mv_path_is_first_at(int node);

/* The node, which may be MV_NO_NODE, has at least so many branches besides its alternatives. A race has one at most. */
void mv_add_backtrack_points(int node, int count);

/* The execution has not made the choices that the same prefix made before. */
bool mv_path_diverged(bool at_end);
/* An estimate of how much of the tree lies up to and including the branch that has just run. */
double mv_path_fraction(void);

#endif
