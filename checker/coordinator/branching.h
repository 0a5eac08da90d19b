/* Where a search branches, by its first execution: which calls multiply it, and how much of it is behind us. */
#ifndef MV_COORDINATOR_BRANCHING_H
#define MV_COORDINATOR_BRANCHING_H

#include "checker/coordinator/progress.h"
#include "launch/source.h"

typedef struct mv_multiplier {
    mv_source_place place;
    const char *call;
    long choices;
    double log10_factor; /* of the product of their branches */
} mv_multiplier;

typedef struct mv_branching {
    GArray *multipliers; /* the few largest, in order */
    long choices;        /* that have more than one branch */
    long settled; /* after all the others have gone as at first, so many last ones have been tried in every way */
} mv_branching;

mv_branching mv_branching_of(const mv_progress *progress);
/* As "36" or "2.2e9". */
char *mv_factor_text(const mv_multiplier *multiplier);
/* Adds what fits on a terminal's line. */
void mv_branching_add_to_line(GString *line, const mv_progress *progress);

#endif
