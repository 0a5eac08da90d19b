/* The choices that led to a finding, in words. */
#ifndef MV_EXPLAIN_H
#define MV_EXPLAIN_H

#include "checker/deadlock/replay.h"
#include "mpi_model/finding.h"

/* Tells the launcher the first and the last few choices within `reach`, or, without one, in the past of the finding's
 * ranks. */
void mv_explain(const mv_finding *finding, const mv_reach *reach);

#endif
