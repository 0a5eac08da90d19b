/* Whether the ranks can all come to rest before their ends, under the least helpful library.
 *
 * A fact is *sure* if its rank has brought it about wherever it could rest; and a rank cannot rest where sure facts
 * force it on. Each of those feeds the other. If that leaves no rest, no execution deadlocks. */
#ifndef MV_LOCAL_RESTS_H
#define MV_LOCAL_RESTS_H

#include "checker/local/facts.h"

enum { MV_END_OF_EXIT = -1 };

/* A state in which a rank waits, or a loop in which it polls. */
typedef struct mv_rest {
    mv_fact_set made;
    const void *state; /* one that is like that */
    int length;
    int exits[]; /* each is some facts whose answers together force the rank on, and then MV_END_OF_EXIT */
} mv_rest;

typedef MV_ARRAY(mv_rest *) mv_rests;

/* `rests` has a list for each rank, from which those go that are ruled out. True if none is left. */
bool mv_rule_out_rests(const mv_facts *facts, mv_rests *rests, bool buffers_all);

#endif
