/* How the programs of a job's sections come to share one process. src/host/linking.h has the other half. */
#ifndef MV_COHABITATION_H
#define MV_COHABITATION_H

#include "launch/sections.h"

typedef struct mv_cohabitation {
    const mv_job_section *host; /* whose executable is started */
    char *loader;               /* what to preload first, to bring in the others; NULL if there are none */
    GString *fields;            /* for the job; NULL for a plain one */
} mv_cohabitation;

/* `environment` has mpiverse's library preloaded. Refuses programs that cannot share a process. The answer is worked
 * out once, since all launches of a command have the same sections. */
const mv_cohabitation *mv_cohabitation_of(const GArray *sections, char **environment, const char *directory);

#endif
