/* What a search has done so far, in its order, and where it goes on. */
#ifndef MV_COORDINATOR_PROGRESS_H
#define MV_COORDINATOR_PROGRESS_H

#include "checker/coordinator/inputs.h"
#include "wire/unit.h"

#include <glib.h>

typedef struct mv_outcome {
    GPtrArray *printed;       /* GBytes, for each rank */
    long executions, sampled; /* the latter are among the former */
} mv_outcome;

/* That of an earlier release's checkpoint may be of another tree of choices. */
typedef enum mv_position_age { MV_POSITION_CURRENT, MV_POSITION_UNTRIED, MV_POSITION_OUTDATED } mv_position_age;

typedef struct mv_progress {
    mv_position *next; /* NULL once the search is exhausted */
    mv_position_age position_is;
    mv_totals totals;       /* its executions leave out the samples, which run beside a search that looks hopeless */
    long sampled;           /* since the search was started or resumed */
    long deviated;          /* those of them that have searched by deviations; the others took random schedules */
    mv_position *deviating; /* where the former go on; or NULL */
    int most_deviations;    /* the bound of the search itself, which then has no samples; or -1 */
    int deviations_covered; /* every execution with so many has run; or -1 */
    long next_sample;       /* the number from which the next random schedule is seeded */
    mv_seen seen;
    GString *journal;             /* the replies about findings and coverage, each once */
    GPtrArray *outcomes;          /* in the order of their first appearance */
    GPtrArray *outcomes_in_order; /* likewise, as if there had been no random schedules */
    size_t outcome_bytes;
    mv_inputs inputs;

    GHashTable *outcome_of_fields, *covered;
} mv_progress;

mv_progress *mv_progress_new(void);
/* For a new one. */
void mv_progress_bound(mv_progress *progress, int most_deviations);
/* A search by deviations has ended at `last`. Returns where that with one more begins, or NULL if there is none. */
mv_position *mv_progress_deepen(mv_progress *progress, const mv_position *last);
/* Goes back to the first execution, and keeps the findings. */
void mv_progress_start_over(mv_progress *progress);
/* Takes in the replies of a unit of work, but for its position and its yield. */
void mv_progress_hear(mv_progress *progress, GBytes *replies, bool sampled);
void mv_progress_add_yield(mv_progress *progress, const mv_yield *yield, bool sampled);
/* There is a field for what each rank has printed, and its key is empty. */
void mv_progress_count_outcome(mv_progress *progress, const char *fields, size_t length, long executions, bool sampled);
/* Of an exhausted search, whose counts should not depend on how hopeless it has looked on the way. */
void mv_progress_forget_samples(mv_progress *progress);
void mv_progress_forget_outcomes(mv_progress *progress);

#endif
