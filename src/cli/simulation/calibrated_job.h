/* Brings the calibration of --calibration into a simulation. */
#ifndef MV_CALIBRATED_JOB_H
#define MV_CALIBRATED_JOB_H

#include "cli/flags/options.h"
#include "sim/calibrate/calibration.h"
#include "sim/platform/placement.h"

/* NULL without the flag. The file is read once. */
const mv_calibration *mv_calibration_in_force(const mv_options *options);
/* Under the profile openmpi, the selector of the version that it names; else NULL. */
const char *mv_calibrated_selector(const mv_options *options);
/* Of a host's link in a cluster like the measured one, whose routes have two links. */
double mv_calibrated_link_bandwidth(const mv_calibration *calibration);
double mv_calibrated_link_latency(const mv_calibration *calibration);
/* Adds "key:value" texts to `settings`, for mv_configure, and to the job what the simulator needs. */
void mv_job_calibrate(GString *job, GPtrArray *settings, const mv_options *options, const mv_placement *placement);

#endif
