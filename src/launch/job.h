/* A job: the fields that tell the library what to do, in the form of wire/wire.h. */
#ifndef MV_LAUNCH_JOB_H
#define MV_LAUNCH_JOB_H

#include "sim/platform/placement.h"
#include "wire/wire.h"

GString *mv_job_new(const mv_placement *placement, const char *profile);
void mv_job_add_bytes(GString *job, const char *key, const void *value, size_t length);
void mv_job_add(GString *job, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
