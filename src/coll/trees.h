/* One rank's place in a tree over a team. Unless it says otherwise, the top is rank 0. */
#ifndef MV_TREES_H
#define MV_TREES_H

#include "coll/team.h"

enum { MV_MOST_CHILDREN = 48 }; /* three for each digit of an int in base 4 */

typedef struct mv_tree {
    int parent; /* -1 at the top */
    int child_count;
    int children[MV_MOST_CHILDREN];
} mv_tree;

mv_tree mv_chain_tree(const mv_team *team);
/* Filled level by level; neighbours in a level hang on different parents. */
mv_tree mv_binary_tree(const mv_team *team);
/* The top is the last rank. Each subtree is a range of ranks that ends in its top; the higher child comes first. */
mv_tree mv_in_order_tree(const mv_team *team);
/* A radix of 2 to 4; the child with the largest subtree comes first. */
mv_tree mv_knomial_tree(const mv_team *team, int radix);

/* A binomial tree whose subtrees are no ranges: a rank's parent lacks its highest bit. The largest subtree comes first.
 */
mv_tree mv_strided_binomial_tree(const mv_team *team);

/* In the binomial tree a rank's subtree is the `reach` ranks from itself on, cut off at the team's size; its parent is
 * `reach` below it; its children are 1, 2, 4... above it, short of `reach`. */
static inline int mv_binomial_reach(const mv_team *team) {
    int reach = 1;
    while (reach < team->size && !(team->rank & reach))
        reach *= 2;
    return reach;
}

/* How many ranks there are from this one up to `distance` above it. */
static inline int mv_ranks_within(const mv_team *team, int distance) {
    return MV_MIN(distance, team->size - team->rank);
}

#endif
