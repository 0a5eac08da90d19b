/* The analytic model: the plans that `run` would follow, with each message's time worked out as soon as it starts. */
#ifndef MV_ESTIMATE_H
#define MV_ESTIMATE_H

#include "sim/predict/trial.h"

typedef struct mv_estimate {
    double seconds, mean_seconds; /* of the last rank, and over all */
    bool is_lower_bound; /* there were too many messages, so one rank's were timed as if the others were never late */
    const char *link;    /* the busiest link or part of a node; NULL if nothing has work */
    double link_seconds;
    bool has_bulk; /* as sim/predict/links.h has it */
} mv_estimate;

mv_estimate mv_estimate_trial(const mv_trial *trial);

#endif
