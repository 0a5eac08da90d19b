#include "coll/trees.h"

static void adopt(mv_tree *tree, const mv_team *team, int child) {
    if (child < team->size)
        tree->children[tree->child_count++] = child;
}

mv_tree mv_chain_tree(const mv_team *team) {
    mv_tree tree = {.parent = team->rank - 1};
    adopt(&tree, team, team->rank + 1);
    return tree;
}

mv_tree mv_binary_tree(const mv_team *team) {
    int width = mv_power_of_two_within(team->rank + 1), place = team->rank + 1 - width; /* of and in its level */
    mv_tree tree = {.parent = width > 1 ? width / 2 - 1 + place % (width / 2) : -1};
    adopt(&tree, team, team->rank + width);
    adopt(&tree, team, team->rank + 2 * width);
    return tree;
}

mv_tree mv_in_order_tree(const mv_team *team) {
    mv_tree tree = {.parent = -1};
    int first = 0, top = team->size - 1, middle = team->size / 2; /* the lower subtree ends before the middle */
    while (top != team->rank) {
        tree.parent = top;
        if (team->rank < middle) {
            top = middle - 1;
        } else {
            first = middle;
            top--;
        }
        middle = first + (top + 1 - first) / 2;
    }
    if (middle < top)
        adopt(&tree, team, top - 1);
    if (first < middle)
        adopt(&tree, team, middle - 1);
    return tree;
}

mv_tree mv_knomial_tree(const mv_team *team, int radix) {
    int reach = 1;
    while (reach < team->size && team->rank % (reach * radix) == 0)
        reach *= radix;
    mv_tree tree = {.parent = team->rank > 0 ? team->rank - team->rank % (reach * radix) : -1};
    for (int distance = reach / radix; distance > 0; distance /= radix)
        for (int digit = 1; digit < radix; digit++)
            adopt(&tree, team, team->rank + digit * distance);
    return tree;
}

mv_tree mv_strided_binomial_tree(const mv_team *team) {
    int highest = team->rank > 0 ? mv_power_of_two_within(team->rank) : 0;
    mv_tree tree = {.parent = team->rank > 0 ? team->rank - highest : -1};
    for (int distance = MV_MAX(2 * highest, 1); distance < team->size; distance *= 2)
        adopt(&tree, team, team->rank + distance);
    return tree;
}
