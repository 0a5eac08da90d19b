#include "checker/report/omissions.h"

#include "checker/state.h"
#include "coll/terms.h"
#include "mpi_model/call.h"
#include "mpi_model/failure.h"
#include "mpi_model/message.h"
#include "mpi_model/observer.h"
#include "rma/locks.h"
#include "rma/operations.h"

static struct {
    bool listens, has_fault, has_freed_request;
    /* Sets of ranks. Whether they have waited for others shows once they communicate. */
    mv_map has_waited_early, may_wait_for_session, has_not_waited;
    MV_ARRAY(const mv_lock_claim *) late_locks;
} seen;

static void name(mv_bound bound) {
    mv_search->totals.bounds |= bound;
}

static bool holds_self(const mv_map *ranks) {
    return mv_self && mv_map_get(ranks, (uint64_t)mv_self->id);
}

static void note_speech(void) {
    if (holds_self(&seen.has_waited_early) || holds_self(&seen.has_not_waited))
        name(MV_BOUND_WAITS);
}

static void note_send(const mv_message *message) {
    if (message->type && !message->inbox->context->window)
        note_speech();
}

static void note_collective(const mv_terms *terms, mv_meeting *meeting) {
    if (terms->family == MV_FN_WIN_FENCE || terms->family == MV_FN_WIN_FREE || terms->family == MV_FN_BARRIER)
        mv_map_remove(&seen.has_waited_early, (uint64_t)mv_self->id);
    if (meeting->context->member_count > 1)
        note_speech();
}

static void note_call(const mv_call *call) {
    if (call->origin.function == MV_FN_SESSION_FINALIZE && holds_self(&seen.may_wait_for_session))
        mv_map_put(&seen.has_not_waited, (uint64_t)mv_self->id, &seen);
}

static void add_self(mv_map *ranks) {
    static const mv_observer observer = {
        .call_ended = note_call, .sent = note_send, .collective_entered = note_collective};
    if (!seen.listens)
        mv_observe(&observer);
    seen.listens = true;
    mv_map_put(ranks, (uint64_t)mv_self->id, &seen);
}

static bool is_atomic(mv_function function) {
    static const mv_function others[] = {MV_FN_PUT, MV_FN_PUT_C, MV_FN_RPUT, MV_FN_RPUT_C,
                                         MV_FN_GET, MV_FN_GET_C, MV_FN_RGET, MV_FN_RGET_C};
    for (size_t i = 0; i < MV_COUNT_OF(others); i++)
        if (function == others[i])
            return false;
    return true;
}

/* An atomic operation waits for its target's fence or post, and one that fetches with a request for its lock. */
static void note_operation(const mv_call *call, mv_window *window, int member, const mv_data *remote, bool fetches) {
    (void)remote;
    mv_function function = call->origin.function;
    mv_target *target = mv_window_target(window, member);
    if (mv_rma_gate(window, target)->news && is_atomic(function))
        add_self(&seen.has_waited_early);
    if (fetches && mv_lock_is_deferred(target) &&
        (function == MV_FN_RGET || function == MV_FN_RGET_C || function == MV_FN_RGET_ACCUMULATE ||
         function == MV_FN_RGET_ACCUMULATE_C))
        name(MV_BOUND_WAITS);
}

static void note_epoch(const mv_window *window, int assertions) {
    (void)assertions;
    if (window->has_awaited_fence)
        add_self(&seen.has_waited_early);
}

static void note_start(const mv_window *window, int member, int assertions, int moment) {
    (void)member, (void)moment;
    note_epoch(window, assertions);
}

static void note_lock(const mv_window *window, const mv_target *target) {
    note_epoch(window, 0);
    if (mv_lock_is_deferred(target))
        MV_PUSH(seen.late_locks, target->claim);
}

/* An execution takes all locks at once or all late, and only a stretched epoch shows which. */
static void count_stretched_epochs(const mv_rank *rank) {
    (void)rank;
    int kept = 0, stretched = 0;
    for (int i = 0; i < seen.late_locks.count && stretched < 2; i++) {
        const mv_lock_claim *claim = seen.late_locks.items[i];
        stretched += claim->is_stretched;
        if (claim->is_stretched || !claim->is_over)
            seen.late_locks.items[kept++] = claim;
    }
    seen.late_locks.count = kept;
    if (stretched > 1)
        name(MV_BOUND_WAITS);
}

/* MPI_Session_finalize may wait for the members of the session's communicators, and here it never does. */
static void note_comm(const mv_comm *comm) {
    mv_function function = mv_self->call->origin.function;
    if ((function == MV_FN_COMM_CREATE_FROM_GROUP || function == MV_FN_INTERCOMM_CREATE_FROM_GROUPS) &&
        mv_self->sessions > 0 && (comm->context->member_count > 1 || function != MV_FN_COMM_CREATE_FROM_GROUP))
        add_self(&seen.may_wait_for_session);
}

static void note_freeing(mv_request *request) {
    seen.has_freed_request |= request->guards != NULL;
    if (request->guards && mv_world.has_faults)
        name(MV_BOUND_FAILURES);
}

/* It has failed without a start, because an earlier one has. */
static void note_return(mv_request *request, const mv_call *call) {
    const mv_operation *operation = request->operation;
    if (call && operation->abandoned && operation->kind != MV_COLLECTIVE &&
        operation->exposure.peer == MV_EVERY_MEMBER && operation->fault != MV_REVOCATION)
        name(MV_BOUND_FAILURES);
}

static void note_fault(void) {
    static const mv_observer observer = {.buffers_returned = note_return};
    if (seen.has_freed_request)
        name(MV_BOUND_FAILURES);
    if (!seen.has_fault)
        mv_observe(&observer);
    seen.has_fault = true;
}

void mv_omissions_begin(void) {
    static const mv_observer observer = {.exited = count_stretched_epochs,
                                         .faulted = note_fault,
                                         .locking = note_lock,
                                         .posting = note_epoch,
                                         .found_post = note_start,
                                         .comm_made = note_comm,
                                         .freeing = note_freeing,
                                         .issuing = note_operation};
    seen = (__typeof__(seen)){0};
    mv_observe(&observer);
}
