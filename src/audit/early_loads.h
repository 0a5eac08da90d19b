/* Loads from a buffer that MPI may be writing, in a program that has no hooks for its accesses. They get the pattern.
 */
#ifndef MV_EARLY_LOADS_H
#define MV_EARLY_LOADS_H

#include "mpi_model/finding.h"

/* Whether this execution follows the instructions after its calls. That is too slow for every one. */
extern bool mv_looks_for_loads;

/* The finding; or if a pattern could have led to it, a copy that says so. */
const mv_finding *mv_with_note_on_patterns(const mv_finding *finding);

#endif
