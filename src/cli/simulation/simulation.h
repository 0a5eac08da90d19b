/* The job of the timed engine, as `run` and `predict` share it. */
#ifndef MV_SIMULATION_H
#define MV_SIMULATION_H

#include "cli/flags/options.h"
#include "sim/platform/placement.h"

GString *mv_job_for_simulation(const mv_options *options, const mv_placement *placement);
/* For a check, which simulates nothing: refuses options and missing routes that a simulation would stop at. */
void mv_require_usable_platform(const mv_options *options, const mv_placement *placement);

#endif
