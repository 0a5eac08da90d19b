/* A place in the search: one path through the tree of choices.
 *
 * The search visits positions in the order of their branches. Executions add to what the nodes above them know, such as
 * that one is a backtrack point, and moving on to the next position depends on that. */
#ifndef MV_POSITION_H
#define MV_POSITION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MV_MOST_NODES = 1 << 24 };
/* For a state_after that exists, but whose hash is not known in this process. Hashes are odd. */
enum { MV_STATE_ELSEWHERE = 2 };

typedef struct mv_node {
    uint32_t signature; /* of what led here, to notice a program that does not repeat itself */
    int alternatives, taken;
    int backtracks;       /* further branches, which executions below it have shown; this only ever grows */
    int injections_below; /* the most that have been seen, for the estimate of progress */
    bool is_injection;
    bool replaces_branches; /* each of its branches is searched in the place of those before */
    uint64_t state_after;   /* see checker/spin/first_poll.h; after the node's first execution it only ever turns 0 */
} mv_node;

typedef struct mv_position {
    bool cancels; /* the program cancels, so no match is certain */
    bool revokes; /* the program revokes, so any operation may fail */
    bool polls;   /* the default schedule has polled, so the exhaustive search has a first execution of its own */
    bool has_many_races; /* and it has had so many that this search cannot finish */
    bool is_bounded;
    int deviations; /* that bound; see checker/strategy/deviations.h */
    int depth;
    mv_node nodes[];
} mv_position;

static inline size_t mv_position_bytes(const mv_position *position) {
    return sizeof *position + (size_t)position->depth * sizeof(mv_node);
}

static inline bool mv_positions_share_tree(const mv_position *a, const mv_position *b) {
    return a->cancels == b->cancels && a->revokes == b->revokes && a->polls == b->polls &&
           a->is_bounded == b->is_bounded && a->deviations == b->deviations;
}

/* The last node before `end` that has a further branch, or -1. */
int mv_position_open_node(const mv_position *position, int end);
/* Takes that branch, and drops the nodes after it. */
void mv_position_advance(mv_position *position, int node);
/* In how many of their first nodes they take the same branch. */
int mv_position_shared_nodes(const mv_position *a, const mv_position *b);

#endif
