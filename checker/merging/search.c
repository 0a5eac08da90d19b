#include "checker/merging/search.h"

#include "checker/deadlock/ending.h"
#include "checker/explore/backtrack.h"
#include "checker/explore/execution.h"
#include "checker/explore/marks.h"
#include "checker/local/attempt.h"
#include "checker/merging/path.h"
#include "checker/merging/privates.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"

#include <string.h>
#include <time.h>

/* A search with so few executions is left as it is. Of a larger one, so many may go by before merging has to pay. */
enum { FEW_EXECUTIONS = 64 };
#define SHARE_WITHOUT_GAIN 0.002
/* Of the time: until it does, and from then on. The rest is earned by coming up the path. */
#define FIRST_SHARE 0.1
#define SECOND_SHARE 0.5

typedef struct search {
    mv_merging_totals *totals;
    double started, deadline;
    long executions;
    double size; /* without merging, as the first execution suggests */
    int first_depth, highest_branch;
} search;

static mv_execution_end execute(void) {
    if (!mv_return_for_execution()) {
        mv_attempt_fail("the program does what cannot be taken back", false);
        return MV_CUT_SHORT;
    }
    if (!mv_is_at_mark())
        mv_strategy_begin(&mv_depth_first_strategy, 0);
    mv_execution_end end = mv_execute(false);
    if (end == MV_RAN_OUT && !mv_path_diverged(true))
        mv_judge_ending();
    return end;
}

/* Runs the path again under the usual clock, to report what it meets. True if the search can go on past that. */
static bool follow_lead(void) {
    mv_merger *merger = mv_the_merger;
    int findings = mv_search->unit.seen.count;
    mv_marks_forget();
    mv_privates_end();
    mv_the_merger = NULL;
    mv_the_attempt->is_quiet = false;
    execute();
    mv_the_attempt->is_quiet = true;
    mv_the_merger = merger;
    return mv_search->unit.seen.count > findings && !mv_search->stopped_by;
}

static void run_one(void) {
    int depth = mv_search->at->depth, states = mv_the_merger->path.count;
    mv_execution_end end = execute();
    while (mv_the_attempt->is_lead && !mv_search->stopped_by && follow_lead()) {
        mv_attempt_forgive();
        mv_search->at->depth = depth;
        mv_the_merger->path.count = states;
        end = execute();
    }
    if ((end != MV_RAN_OUT && end != MV_MERGED) || mv_path_diverged(true) || mv_search->stopped_by)
        mv_attempt_fail("an execution does not end well", false);
    if (mv_the_attempt->failure || !mv_attempt_covers_execution() || end == MV_MERGED)
        return;
    mv_find_backtrack_points();
    mv_merging_note_end();
}

/* Where steps add up, the search comes up the path at an even pace. */
static void set_deadline(const search *self, bool gains) {
    double height = 1 - (double)self->highest_branch / MV_MAX(self->first_depth, 1);
    double share = gains ? SECOND_SHARE + (1 - SECOND_SHARE) * height : FIRST_SHARE;
    mv_the_attempt->deadline = self->started + share * (self->deadline - self->started);
}

static bool is_worth_going_on(search *self, int node) {
    if (self->executions == 1) {
        self->size = 1 / mv_path_fraction();
        self->highest_branch = self->first_depth = mv_search->at->depth;
    }
    bool gains = mv_the_merger->covered >= 2 * (double)self->executions;
    bool is_small = self->size < FEW_EXECUTIONS && self->totals->executions == 1;
    if (is_small || (!gains && (double)self->executions > MV_MAX(FEW_EXECUTIONS, SHARE_WITHOUT_GAIN * self->size)))
        mv_attempt_fail("too few states meet", false);
    self->highest_branch = MV_MIN(self->highest_branch, node);
    set_deadline(self, gains);
    return mv_attempt_goes_on();
}

static void search_all(search *self) {
    mv_position *at = mv_search->at;
    set_deadline(self, false);
    for (at->depth = 0;;) {
        run_one();
        self->executions++;
        mv_the_attempt->states = ++self->totals->executions;
        int node = mv_position_open_node(at, at->depth);
        if (mv_the_attempt->failure || node < 0 || !is_worth_going_on(self, node))
            return;
        mv_merging_leave_after(node);
        mv_position_advance(at, node);
        mv_marks_note_branch(node);
    }
}

void mv_search_and_merge(double deadline, mv_merging_totals *totals) {
    mv_heap *heap = &mv_the_attempt->heap;
    size_t bytes = mv_position_bytes(mv_search->at);
    mv_position *usual = memcpy(mv_heap_alloc(heap, bytes), mv_search->at, bytes);
    mv_the_merger = mv_heap_alloc_zeroed(heap, sizeof *mv_the_merger);
    mv_the_attempt->merges = true;
    search_all(&(search){totals, mv_host_real_seconds(CLOCK_MONOTONIC), .deadline = deadline});
    totals->merged += mv_the_merger->merged;
    mv_marks_forget();
    mv_privates_end();
    mv_the_attempt->merges = false;
    mv_the_merger = NULL;
    memcpy(mv_search->at, usual, bytes);
}
