/* The jobs of the checker, and what a search or a replay has reported. */
#ifndef MV_EXPLORATION_H
#define MV_EXPLORATION_H

#include "checker/coordinator/branching.h"
#include "checker/coordinator/schedule_file.h"
#include "launch/coverage.h"
#include "launch/findings.h"
#include "launch/launch.h"

/* What has come of --fail-transfers or of --fail-ranks. */
typedef struct mv_injection {
    long most;
    bool had_place; /* the program has sent a message, or communicated at all */
    bool happened;
} mv_injection;

typedef struct mv_exploration {
    mv_findings findings;
    long executions, sampled, deviated; /* see mv_progress */
    int deviations_covered;
    long states;            /* of single ranks, in a certificate */
    long merged;            /* executions that have ended in a state that had been searched */
    char *uncertified;      /* why an attempt at one has failed; or NULL */
    double fraction;        /* of the search that is done, as estimated */
    mv_branching branching; /* all zero if the search has come to its end, or to an error */
    GPtrArray *bounds;
    mv_coverage coverage;
    mv_injection transfers, ranks;
    char *stopped_by;
    bool exhausted, schedule_given_up;
    GPtrArray *outcomes; /* in the order of their first appearance */
    bool can_go_on;
    const char *checkpoint; /* from which it can; or NULL */
} mv_exploration;

typedef struct mv_search_flags {
    long seed, failed_transfers, failed_ranks, most_executions;
    bool keep_going, outcomes, no_certificate;
} mv_search_flags;

GString *mv_job_for_search(const mv_subject *subject, const mv_search_flags *flags);
mv_schedule mv_schedule_of(const mv_subject *subject, const mv_shown_finding *finding);
/* Adds the schedule's choices, and which finding to stop at. */
GString *mv_job_for_replay(const mv_schedule *schedule);
/* `stopped_by` is NULL if nothing has stopped it. */
mv_exploration mv_exploration_of(const mv_progress *progress, const char *stopped_by);
/* Runs a job for a replay, and frees it. */
mv_exploration mv_explore_once(const mv_subject *subject, GString *job, const char *wrapper);

#endif
