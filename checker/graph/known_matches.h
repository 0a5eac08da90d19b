/* When a rank can know that one of its sends or receives has met its partner: once the match is in its causal past. */
#ifndef MV_GRAPH_KNOWN_MATCHES_H
#define MV_GRAPH_KNOWN_MATCHES_H

#include "mpi_model/operation.h"

/* At the start of an execution. */
void mv_known_matches_begin(void);
/* See `follow_match` and `next_known_match` in mpi_model/driver.h. */
bool mv_follow_match(const mv_operation *operation, void *cargo);
void *mv_next_known_match(void);

#endif
