/* A place in the search: a set of victims, and one branch of the tree of choices that is searched for that set.
 *
 * The search visits positions in the order of their steps. The first steps are the victims, the next one says that
 * there is no further victim, and the others are the nodes. Executions add to what the steps above them know, such as
 * that a node has a late branch, and moving on to the next position depends on that. */
#ifndef MV_POSITION_H
#define MV_POSITION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MV_MOST_NODES = 1 << 24, MV_MOST_VICTIMS = 62 };
/* For a state_after that exists, but whose hash is not known in this process. Hashes are odd. */
enum { MV_STATE_ELSEWHERE = 2 };

typedef struct mv_node {
    uint32_t signature; /* of what led here, to notice a program that does not repeat itself */
    int alternatives, taken;
    int rare_below;       /* the most rare branches that have been seen below it, for the estimate of progress */
    bool has_backtrack;   /* it has one more branch, see checker/explore/backtrack.h; this only ever turns true */
    bool is_rare;         /* see mv_path_branch_rarely */
    uint64_t state_after; /* see checker/spin/first_poll.h; after the node's first execution it only ever turns 0 */
} mv_node;

typedef struct mv_victim {
    int rank, point;
} mv_victim;

/* How many of a rank's points are known, and how many have had their turn. A set of victims is tried in one order. */
typedef struct mv_point_tally {
    int known, tried;
} mv_point_tally;

/* One block of memory: this, then the tallies, then the nodes. */
typedef struct mv_position {
    int ranks, most_victims;
    bool cancels; /* the program cancels, so no match is certain */
    bool revokes; /* the program revokes, so any operation may fail */
    int victim_count, depth;
    mv_victim victims[MV_MOST_VICTIMS];
    mv_point_tally tallies[] __attribute__((aligned(8)));
} mv_position;

/* One for each rank, for the victim that comes after `level` others. */
static inline mv_point_tally *mv_position_tallies(const mv_position *position, int level) {
    return (mv_point_tally *)position->tallies + (ptrdiff_t)level * position->ranks;
}

static inline mv_node *mv_position_nodes(const mv_position *position) {
    return (mv_node *)mv_position_tallies(position, position->most_victims);
}

static inline int mv_step_of_node(const mv_position *position, int node) {
    return position->victim_count + 1 + node;
}

static inline int mv_position_steps(const mv_position *position) {
    return mv_step_of_node(position, position->depth);
}

/* These two read only the fixed part. */
size_t mv_position_bytes(const mv_position *position);
int mv_most_victims(long asked, int ranks);
/* The last step before `end` that has a further branch, or -1. */
int mv_position_open_step(const mv_position *position, int end);
/* Takes that branch, and drops the steps after it. */
void mv_position_advance(mv_position *position, int step);
/* Goes back to the first position, in the same modes. */
void mv_position_start_over(mv_position *position);
/* How many of their first steps are the same. */
int mv_position_shared_steps(const mv_position *a, const mv_position *b);
/* Which of a step's branches the position is in. Later branches have larger numbers. */
int64_t mv_position_branch(const mv_position *position, int step);

#endif
