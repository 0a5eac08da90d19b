/* Which findings the user has set aside. The launcher has the rules and knows the source, so it is asked, once for each
 * kind and place. */
#ifndef MV_REPORT_SUPPRESSION_H
#define MV_REPORT_SUPPRESSION_H

#include "mpi_model/finding.h"

/* The number of the rule that covers it, from 1; or 0. */
int mv_suppression_of(const mv_finding *finding);
bool mv_is_suppressed_at(mv_finding_kind kind, const mv_origin *origin);
/* Whether deadlocks at that send or collective are suppressed. Then it is taken never to wait, so that the deadlocks
 * behind those are still found. */
bool mv_is_excused(const mv_origin *origin);

#endif
