/* Describes a platform that is one flat <cluster> to the library, which then needs none of SimGrid's hosts. */
#ifndef MV_CLUSTER_JOB_H
#define MV_CLUSTER_JOB_H

#include "sim/platform/platform_file.h"
#include "wire/plain_cluster.h"

/* Its <cluster>, if that is flat and all that it has; otherwise NULL. */
const xmlNode *mv_plain_cluster_in(const mv_platform_file *platform);
void mv_job_add_cluster(GString *job, const char *name, const mv_plain_cluster *cluster);
void mv_job_add_cluster_element(GString *job, const xmlNode *cluster);

#endif
