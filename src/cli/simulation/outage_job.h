/* SimGrid's state profiles, which say when a host or a link is off. The engine follows them itself: SimGrid would see a
 * host go off only while something is under way, and aborts on a file that it cannot read. */
#ifndef MV_OUTAGE_JOB_H
#define MV_OUTAGE_JOB_H

#include "sim/platform/placement.h"

/* Adds to the job what sim/outages.c needs of the platform's. */
void mv_job_add_outages(GString *job, const mv_placement *placement);

#endif
