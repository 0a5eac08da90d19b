/* Tells the reader of a finding where the spawned processes in it have come from. */
#ifndef MV_LINEAGE_H
#define MV_LINEAGE_H

#include "mpi_model/finding.h"

/* Places to add to the finding: the calls that have spawned its ranks, and those ranks' ancestors. */
const mv_finding *mv_aside_on_spawns(const mv_finding *finding);

#endif
