/* A call resolves its handles into results, has the driver end one wait on their operations, and finishes the requests
 * that the driver has marked `chosen`. Under a profile with batches, MPI_Waitall does that for each batch. */
#include "requests/completion.h"

#include "base/text.h"
#include "mpi_model/cost_model.h"
#include "mpi_model/describe.h"
#include "mpi_model/driver.h"
#include "mpi_model/profile.h"
#include "mpi_model/status.h"
#include "requests/companion.h"

#include <string.h>

enum { FEW = 16, BATCH = 64 };

typedef struct progress {
    mv_call *call;
    const mv_completion *asked;
    mv_result *results;
    mv_operation **operations;
    int active, finished;
    bool has_driven; /* some request moves only when it is driven */
    bool has_companions;
    bool interrupted; /* the latest wait has reported a death for a request that stays active */
    int driver_error;
} progress;

const char *mv_name_entry(const char *name, int index) {
    return index < 0 ? name : mv_format("%s[%d]", name, index);
}

mv_request *mv_find_request(mv_call *call, MPI_Request handle, const char *name, int index) {
    mv_request *request = mv_handles_find(&call->rank->handles, MV_KIND_REQUEST, handle);
    if (request && !request->freed)
        return request;
    const char *argument = mv_name_entry(name, index);
    if (mv_handle_is_created(handle) && mv_handle_kind(handle) == MV_KIND_REQUEST)
        mv_fail(call, MPI_ERR_REQUEST, "%s has been completed or freed already", argument);
    else if (handle == MPI_MESSAGE_NO_PROC || mv_handles_find(&call->rank->handles, MV_KIND_MESSAGE, handle))
        mv_fail(call, MPI_ERR_REQUEST, "%s is a message from a matched probe, not a request; give it to MPI_Mrecv",
                argument);
    else
        mv_fail(call, MPI_ERR_REQUEST, "%s is %s, not a request", argument, mv_describe_handle(handle));
    return NULL;
}

static bool resolve_entry(progress *state, int i) {
    const mv_completion *asked = state->asked;
    bool is_array = asked->rule != MV_ONE || asked->indices;
    mv_request *request =
        mv_find_request(state->call, asked->handles[i], is_array ? "array_of_requests" : "request", is_array ? i : -1);
    if (!request || !request->active)
        return request != NULL;
    if (request->listed_at) {
        if (request->comm)
            mv_call_use_handler_of(state->call, request->comm);
        return MV_REJECT(state->call, MPI_ERR_REQUEST, "array_of_requests[%d] and [%d] are the same request",
                         request->listed_at - 1, i);
    }
    request->listed_at = i + 1;
    state->results[i] = (mv_result){request, request->object.origin.function, MPI_SUCCESS, false};
    state->has_driven |= request->class->drive != NULL;
    state->has_companions |= request->companion != NULL;
    state->active++;
    return true;
}

static bool resolve(progress *state) {
    bool valid = true;
    for (int i = 0; valid && i < state->asked->count; i++)
        valid = state->asked->handles[i] == MPI_REQUEST_NULL || resolve_entry(state, i);
    for (int i = 0; i < state->asked->count; i++)
        if (state->results[i].request)
            state->results[i].request->listed_at = 0;
    return valid;
}

static MPI_Status *status_at(const mv_completion *asked, int position) {
    return asked->statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &asked->statuses[position];
}

static void set_error(const mv_completion *asked, int position, int code) {
    if (asked->statuses != MPI_STATUSES_IGNORE)
        asked->statuses[position].MPI_ERROR = code;
}

/* True if one of them is still not done. */
static bool drive_range(progress *state, int first, int end) {
    bool for_all = state->asked->rule == MV_ALL && !state->asked->polls, needs_more = false;
    for (int i = first; i < end && !state->driver_error; i++) {
        mv_request *request = state->results[i].request;
        if (request && request->class->drive && !mv_operation_done(request->operation)) {
            state->driver_error = request->class->drive(request, for_all);
            needs_more |= !mv_operation_done(request->operation);
        }
    }
    return needs_more;
}

static void list(mv_request *request, mv_wait *wait) {
    if (request->companion)
        mv_companion_list(request, wait);
    else
        wait->operations[wait->count++] = mv_request_awaited(request);
}

/* After a wait has ended: false if it has seen too many requests only half done for the call to return. */
static bool settle_companions(const progress *state, int first, int end) {
    int total = 0, chosen = 0, failed = 0;
    for (int i = first; i < end; i++) {
        mv_request *request = state->results[i].request;
        total += request != NULL;
        if (request && request->companion)
            mv_companion_settle(request);
        if (!request || !request->operation->chosen)
            continue;
        chosen++;
        failed += request->operation->interrupted || mv_operation_failed(request->operation) ||
                  (request->companion && mv_operation_failed(request->companion->operation));
    }
    return mv_rule_can_end(state->asked->rule, total, chosen, failed);
}

static bool await_once(progress *state, int first, int end, bool may_miss) {
    const mv_completion *asked = state->asked;
    mv_wait wait = {.rule = asked->rule, .may_miss = may_miss, .operations = state->operations};
    if (state->has_companions && state->active == 1)
        wait.rule = MV_ALL;
    for (int i = first; i < end; i++)
        if (state->results[i].request)
            list(state->results[i].request, &wait);
    mv_on_failure habit = asked->polls ? mv_world.setup.profile->testall : mv_world.setup.profile->waitall;
    if (asked->rule == MV_ALL && habit != MV_KEEPS_WAITING) {
        wait.rule = MV_ALL_OR_FAILURE;
        wait.failure_obliges = habit == MV_RETURNS;
    }
    size_t results = asked->rule == MV_ONE ? 1 : (size_t)asked->count;
    wait.outputs[0] = (mv_output){asked->flag ? asked->flag : asked->completed, sizeof(int)};
    wait.outputs[1] = (mv_output){asked->indices, results * sizeof(int)};
    if (asked->statuses != MPI_STATUSES_IGNORE)
        wait.outputs[2] = (mv_output){asked->statuses, results * sizeof(MPI_Status)};
    bool ended = wait.count == 0 || mv_await(&wait);
    state->interrupted = wait.interrupted;
    return ended;
}

/* Waits on the active entries from `first` up to `end`; while some have to be driven, by polling. False for a miss, or
 * if a driver has failed. */
static bool await_range(progress *state, int first, int end) {
    for (;;) {
        bool needs_driving = state->has_driven && drive_range(state, first, end);
        if (state->driver_error)
            return false;
        bool ended = await_once(state, first, end, state->asked->polls || needs_driving);
        if (ended && state->has_companions && !settle_companions(state, first, end))
            continue;
        if (ended || state->asked->polls)
            return ended;
    }
}

static bool is_chosen(const progress *state, int i) {
    return state->results[i].request && state->results[i].request->operation->chosen;
}

/* Finishes entry `i` into status `position`, unless it is interrupted. The first request that fails decides which
 * handler hears of it. */
static int take_entry(progress *state, int i, int position) {
    mv_call *call = state->call;
    mv_result *result = &state->results[i];
    mv_request *request = result->request;
    if (!call->cause && request->comm)
        mv_call_use_handler_of(call, request->comm);
    else if (!call->cause)
        call->handler.comm = MPI_COMM_NULL;
    result->has_status = true;
    if (request->operation->interrupted)
        return result->code = mv_request_interrupt(call, request);
    result->request = NULL;
    state->finished++;
    if (state->asked->only_looks)
        return result->code = mv_request_report(call, request, status_at(state->asked, position));
    return result->code =
               mv_request_finish(call, request, &state->asked->handles[i], status_at(state->asked, position));
}

static void take_one_of_several(progress *state, int i, int position) {
    int code = take_entry(state, i, position);
    state->call->cause = state->call->cause ? state->call->cause : code;
}

static int class_of_pending(const progress *state) {
    bool after_death = false, any_pending = false;
    for (const mv_result *result = state->results; result < state->results + state->asked->count; result++) {
        int error_class = mv_error_class_of(result->code);
        after_death |= error_class == MPIX_ERR_PROC_FAILED || error_class == MPIX_ERR_PROC_FAILED_PENDING;
        any_pending |= result->request && !result->has_status;
    }
    mv_after_death habit = after_death && any_pending ? mv_world.setup.profile->after_death : MV_PLAIN_PENDING;
    bool is_either = habit == MV_EITHER_CLASS && state->asked->statuses != MPI_STATUSES_IGNORE;
    return habit == MV_PROC_FAILED_PENDING || (is_either && mv_the_driver.choose(MV_USE_OTHER_PENDING_CLASS))
               ? MPIX_ERR_PROC_FAILED_PENDING
               : MPI_ERR_PENDING;
}

/* MPI_ERROR is written only if something fails, and then in every status. */
static void write_errors_of_all(progress *state) {
    int pending = class_of_pending(state);
    for (int i = 0; i < state->asked->count; i++) {
        mv_result *result = &state->results[i];
        result->code = result->request && !result->has_status ? pending : result->code;
        result->has_status = true;
        set_error(state->asked, i, result->code);
    }
}

static bool is_plain(const mv_request *request) {
    return request && request->form == MV_NONBLOCKING && request->comm && request->operation->kind != MV_COLLECTIVE;
}

/* NULL if nothing keeps these entries off the fast path. */
static const char *why_slow(const progress *state, int first, int end) {
    if (state->asked->statuses != MPI_STATUSES_IGNORE)
        return "statuses are not ignored";
    for (int i = first; i < end; i++) {
        if (state->asked->handles[i] == MPI_REQUEST_NULL)
            return "a null request";
        if (!is_plain(state->results[i].request))
            return "a request that is no plain send or receive";
    }
    return NULL;
}

/* For the batch of a Waitall that starts at `first`, before any of its requests is finished. */
static void charge_batch(const progress *state, int first) {
    mv_call *call = state->call;
    int size = MV_MIN(BATCH, state->asked->count - first);
    const char *reason = why_slow(state, first, first + size);
    bool has_statuses = state->asked->statuses != MPI_STATUSES_IGNORE;
    mv_the_cost_model->charge(has_statuses ? MV_WAITALL_STATUSES : reason ? MV_WAITALL_NULL : MV_WAITALL_FAST, size);
    if (!mv_world.setup.profile->waitall_batch)
        return;
    call->fast_batches += !reason;
    call->slow_batches += reason != NULL;
    call->why_slow = call->why_slow ? call->why_slow : reason;
}

static bool complete_all(progress *state) {
    const mv_completion *asked = state->asked;
    const mv_profile *profile = mv_world.setup.profile;
    bool in_batches = !asked->polls && profile->waitall_batch, ended = true;
    if (!asked->polls && asked->count > BATCH)
        mv_the_cost_model->charge(MV_WAITALL_ALLOCATION, 1);
    for (int i = 0, end = 0; ended && i < asked->count; i++) {
        if (!asked->polls && !state->call->cause && i % BATCH == 0)
            charge_batch(state, i);
        if (i == end && !state->call->cause) {
            end = in_batches ? i + MV_MIN(profile->waitall_batch, asked->count - i) : asked->count;
            ended = await_range(state, i, end);
        }
        bool has_stopped = !ended || i >= end || (in_batches && state->call->cause && !state->interrupted);
        if (ended && !state->results[i].request)
            mv_status_set_empty(status_at(asked, i));
        if (has_stopped || !is_chosen(state, i))
            continue;
        take_one_of_several(state, i, i);
        if (!asked->polls && profile->waitall_writes_success)
            set_error(asked, i, MPI_SUCCESS);
    }
    if (state->call->cause)
        write_errors_of_all(state);
    if (asked->flag)
        *asked->flag = state->finished == state->active;
    return ended;
}

static bool complete_some(progress *state) {
    const mv_completion *asked = state->asked;
    bool ended = await_range(state, 0, asked->count);
    int count = 0;
    for (int i = 0; ended && i < asked->count; i++) {
        if (is_chosen(state, i)) {
            asked->indices[count] = i;
            take_one_of_several(state, i, count++);
        }
    }
    for (int position = 0; state->call->cause && position < count; position++)
        set_error(asked, position, state->results[asked->indices[position]].code);
    *asked->completed = state->active ? count : MPI_UNDEFINED;
    return ended;
}

static int complete_several(progress *state) {
    bool ended = state->asked->rule == MV_ALL ? complete_all(state) : complete_some(state);
    if (state->driver_error)
        return state->driver_error;
    mv_note_results(state->call, state->asked, state->results, !ended);
    return state->call->cause ? MPI_ERR_IN_STATUS : MPI_SUCCESS;
}

static int complete_one(progress *state) {
    const mv_completion *asked = state->asked;
    int index = await_range(state, 0, asked->count) ? 0 : asked->count;
    while (index < asked->count && !is_chosen(state, index))
        index++;
    if (asked->indices)
        *asked->indices = index < asked->count ? index : MPI_UNDEFINED;
    if (state->active == 0)
        mv_status_set_empty(asked->statuses);
    int error = index < asked->count ? take_entry(state, index, 0) : state->driver_error;
    if (asked->flag)
        *asked->flag = state->finished > 0 || state->active == 0;
    return error;
}

int mv_complete(mv_call *call, const mv_completion *completion) {
    mv_result few_results[FEW];
    mv_operation *few_operations[2 * FEW];
    int count = completion->count;
    progress state = {.call = call,
                      .asked = completion,
                      .results = count <= FEW ? memset(few_results, 0, (size_t)count * sizeof(mv_result))
                                              : MV_NEW_ARRAY(mv_result, count),
                      .operations = count <= FEW ? few_operations : mv_alloc(2 * (size_t)count * sizeof(void *))};
    int error = !resolve(&state)             ? call->error
                : completion->rule == MV_ONE ? complete_one(&state)
                                             : complete_several(&state);
    if (state.finished && !completion->only_looks && (completion->rule != MV_ALL || completion->polls))
        mv_the_cost_model->charge(MV_OTHER_COMPLETION, state.finished);
    if (count > FEW) {
        mv_free(state.results);
        mv_free(state.operations);
    }
    return error;
}

int mv_peek(mv_call *call, mv_request *request, int *flag, MPI_Status *status) {
    if (!request || !request->active) {
        *flag = true;
        mv_status_set_empty(status);
        return MPI_SUCCESS;
    }
    int error =
        request->class->drive && !mv_operation_done(request->operation) ? request->class->drive(request, false) : 0;
    if (error)
        return error;
    mv_wait wait = {.rule = request->companion ? MV_ALL : MV_ONE,
                    .may_miss = true,
                    .operations = (mv_operation *[2]){NULL},
                    .outputs = {{flag, sizeof *flag}, {status == MPI_STATUS_IGNORE ? NULL : status, sizeof *status}}};
    list(request, &wait);
    bool ended = mv_await(&wait), interrupted = request->operation->interrupted;
    *flag = ended && !interrupted;
    return interrupted ? mv_request_interrupt(call, request)
           : ended     ? mv_request_report(call, request, status)
                       : MPI_SUCCESS;
}
