/* The states that have been searched to the end, in *classes* of those with one common part and one behaviour.
 *
 * In two states of a class, each rank does the same to the others, whatever they do within that behaviour. So a state
 * that takes each rank's private part from some state of a class has that behaviour too, and nothing in it is new for
 * any rank. That way the ranks' leftovers, such as the index of the last message, add up and do not multiply. */
#ifndef MV_MERGING_CLASSES_H
#define MV_MERGING_CLASSES_H

#include "checker/merging/standstill.h"

/* In the attempt's heap; all zeroes is the empty one. */
typedef struct mv_classes {
    mv_map by_behaviour, members, by_member;
} mv_classes;

/* It takes the state's prospects over. */
void mv_classes_add(mv_classes *classes, mv_standstill *searched);
/* NULL unless a class covers the state. *has_moved says whether some rank's heap blocks lay elsewhere in it. */
const mv_future *mv_classes_find(const mv_classes *classes, const mv_standstill *state, bool *has_moved);

#endif
