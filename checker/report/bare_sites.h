/* Calls whose buffers get no pattern while they are in flight, because a race on them is suppressed.
 *
 * The program has used such a buffer before the race is noticed, and what it has made of the pattern would lead to
 * findings that no library shows. So the execution is run again. */
#ifndef MV_REPORT_BARE_SITES_H
#define MV_REPORT_BARE_SITES_H

#include "mpi_model/finding.h"

/* For a finding that is suppressed. It does not return to the running rank if the execution must be run again. */
void mv_bare_sites_add(const mv_finding *finding);
/* These two are about the running rank's call. The second also follows a schedule, or notes what goes into one. */
bool mv_site_is_bare(void);
bool mv_choose_to_bare(void);

#endif
