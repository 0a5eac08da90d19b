#include "checker/inject/late_waits.h"

#include "checker/explore/choices.h"
#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "mpi_model/call.h"
#include "mpi_model/profile.h"

enum { ODDS_OF_DEFERRING = 4 };

/* A call that has returned could not report a fault. */
static bool may_wait_late(void) {
    return !mv_settings.setup.profile->waits_in_window_calls && mv_settings.failed_ranks == 0 &&
           mv_run.victim_count == 0 && (mv_settings.replays || !mv_search->at->revokes);
}

bool mv_await_loosely(mv_operation *operation, int *news) {
    mv_op_record *op = operation->note;
    mv_thread *thread = mv_own_thread();
    mv_wait wait = {.rule = MV_ALL, .count = 1, .operations = &operation};
    if (!op || op->unbuffered || !may_wait_late())
        return mv_await(&wait);
    if (mv_schedule_line(MV_LINE_LEAVE, mv_name_of_thread(thread), thread->calls)) {
        mv_trace_answer(mv_trace_wait(MV_WAITING, &wait, thread->calls++), -1);
        return false;
    }
    op->is_loose = true;
    op->is_loose = mv_await(&wait);
    *news = op->is_loose ? op->done : *news;
    return op->is_loose;
}

void mv_follow_news(int news) {
    mv_trace_step(mv_self->id);
    mv_event_add_cause(news);
}

void mv_suppose_news(int news) {
    mv_run.threads[mv_self->id].supposed = news;
}

static const mv_op_record *awaited_by(const mv_call_record *call) {
    return call && call->kind == MV_WAITING && call->only->count == 1 ? call->only->entries->op : NULL;
}

static bool is_loose(const mv_call_record *call) {
    return awaited_by(call) && awaited_by(call)->is_loose;
}

/* It waits for what an earlier call has left, although a library might put that off further. */
static bool is_at_gate(const mv_call_record *call) {
    const mv_op_record *op = awaited_by(call);
    if (!op || op->origin.function == call->only->origin.function)
        return false;
    mv_function opener = op->origin.function, function = call->only->origin.function;
    return function != MV_FN_WIN_FENCE && function != MV_FN_WIN_FREE &&
           (opener == MV_FN_WIN_START || opener == MV_FN_WIN_FENCE || opener == MV_FN_WIN_CREATE ||
            opener == MV_FN_WIN_CREATE_C || opener == MV_FN_WIN_ALLOCATE || opener == MV_FN_WIN_ALLOCATE_C ||
            opener == MV_FN_WIN_CREATE_DYNAMIC);
}

static mv_call_record *first_call_that(bool (*is_fit)(const mv_call_record *call)) {
    MV_EACH_THREAD (thread)
        if (is_fit(thread->call))
            return thread->call;
    return NULL;
}

bool mv_leave_loose_wait(void) {
    mv_call_record *loose = first_call_that(is_loose);
    if ((!loose && !first_call_that(is_at_gate)) || mv_settings.replays || !mv_choices_starved())
        return false;
    if (loose)
        mv_end_call(loose, -1);
    else
        mv_search->totals.bounds |= MV_BOUND_WAITS;
    return loose != NULL;
}

bool mv_choose_to_defer_lock(void) {
    const mv_thread *thread = &mv_run.threads[mv_self->id];
    if (!may_wait_late())
        return false;
    if (!mv_run.locking.is_chosen) {
        mv_decision made = mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, ODDS_OF_DEFERRING, .signature = mv_run.shape});
        mv_run.locking = (mv_locking){true, made.branch != 0, made.node};
    }
    if (!mv_run.locking.defers && !mv_schedule_line(MV_LINE_DEFER, mv_self->id, thread->ops))
        return false;
    int count = mv_run.deferrals.count;
    if (count == 0 || mv_run.deferrals.items[count - 1].event != thread->last)
        MV_PUSH(mv_run.deferrals, (mv_deferral){mv_self->id, thread->ops, thread->last, mv_self->call->origin});
    return true;
}

void mv_note_that_lock_matters(void) {
    if (mv_run.locking.is_chosen)
        mv_add_backtrack_points(mv_run.locking.node, 1);
}
