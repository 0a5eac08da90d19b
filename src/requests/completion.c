#include "requests/completion.h"

#include "base/text.h"
#include "mpi_model/describe.h"
#include "mpi_model/profile.h"
#include "mpi_model/status.h"

#include <string.h>

enum { FEW = 16 };

typedef struct progress {
    mv_call *call;
    const mv_completion *asked;
    mv_request **requests; /* NULL for an entry that is null or inactive, and once it is finished */
    mv_operation **operations;
    int active;
    int finished;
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
    state->requests[i] = request;
    state->active++;
    return true;
}

static bool resolve(progress *state) {
    bool valid = true;
    for (int i = 0; valid && i < state->asked->count; i++)
        valid = state->asked->handles[i] == MPI_REQUEST_NULL || resolve_entry(state, i);
    for (int i = 0; i < state->asked->count; i++)
        if (state->requests[i])
            state->requests[i]->listed_at = 0;
    return valid;
}

static MPI_Status *status_at(const mv_completion *asked, int position) {
    return asked->statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &asked->statuses[position];
}

static void set_error(const mv_completion *asked, int position, int code) {
    if (asked->statuses != MPI_STATUSES_IGNORE)
        asked->statuses[position].MPI_ERROR = code;
}

/* Waits on the active entries from `first` up to `end`. False for a miss. */
static bool await_range(progress *state, int first, int end) {
    const mv_completion *asked = state->asked;
    mv_wait wait = {.rule = asked->rule, .may_miss = asked->polls, .operations = state->operations};
    for (int i = first; i < end; i++)
        if (state->requests[i])
            wait.operations[wait.count++] = state->requests[i]->operation;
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
    return wait.count == 0 || mv_await(&wait);
}

static bool is_chosen(const progress *state, int i) {
    return state->requests[i] && state->requests[i]->operation->chosen;
}

/* Finishes entry `i` into status `position`. The first request that fails decides which handler hears of it. */
static int finish_entry(progress *state, int i, int position) {
    mv_call *call = state->call;
    mv_request *request = state->requests[i];
    if (!call->cause && request->comm)
        mv_call_use_handler_of(call, request->comm);
    else if (!call->cause)
        call->handler.comm = MPI_COMM_NULL;
    state->requests[i] = NULL;
    state->finished++;
    return mv_request_finish(call, request, &state->asked->handles[i], status_at(state->asked, position));
}

/* In a call with several statuses, MPI_ERROR is written only if something fails, and then in all of them. */
static void record_result(progress *state, int position, int code) {
    if (code && !state->call->cause) {
        state->call->cause = code;
        for (int earlier = 0; earlier < position; earlier++)
            set_error(state->asked, earlier,
                      state->asked->rule == MV_ALL && state->requests[earlier] ? MPI_ERR_PENDING : MPI_SUCCESS);
    }
    if (state->call->cause)
        set_error(state->asked, position, code);
}

static int complete_all(progress *state) {
    const mv_completion *asked = state->asked;
    const mv_profile *profile = mv_world.setup.profile;
    bool in_batches = !asked->polls && profile->waitall_batch;
    int batch = in_batches ? profile->waitall_batch : asked->count;
    for (int i = 0; i < asked->count; i++) {
        if (i % batch == 0 && !state->call->cause && !await_range(state, i, i + MV_MIN(batch, asked->count - i))) {
            *asked->flag = false;
            return MPI_SUCCESS;
        }
        if (!state->requests[i]) {
            mv_status_set_empty(status_at(asked, i));
        } else if (is_chosen(state, i) && !(in_batches && state->call->cause)) {
            record_result(state, i, finish_entry(state, i, i));
            if (!state->call->cause && !asked->polls && profile->waitall_writes_success)
                set_error(asked, i, MPI_SUCCESS);
        } else if (state->call->cause) {
            set_error(asked, i, MPI_ERR_PENDING);
        }
    }
    if (asked->flag)
        *asked->flag = state->finished == state->active;
    return state->call->cause ? MPI_ERR_IN_STATUS : MPI_SUCCESS;
}

static int complete_some(progress *state) {
    const mv_completion *asked = state->asked;
    bool ended = await_range(state, 0, asked->count);
    for (int i = 0; ended && i < asked->count; i++) {
        if (is_chosen(state, i)) {
            int position = state->finished;
            asked->indices[position] = i;
            record_result(state, position, finish_entry(state, i, position));
        }
    }
    *asked->completed = state->active ? state->finished : MPI_UNDEFINED;
    return state->call->cause ? MPI_ERR_IN_STATUS : MPI_SUCCESS;
}

static int complete_one(progress *state) {
    const mv_completion *asked = state->asked;
    bool ended = await_range(state, 0, asked->count);
    int index = 0;
    while (index < asked->count && !is_chosen(state, index))
        index++;
    if (asked->flag)
        *asked->flag = ended;
    if (asked->indices)
        *asked->indices = index < asked->count ? index : MPI_UNDEFINED;
    if (state->active == 0)
        mv_status_set_empty(asked->statuses);
    return index < asked->count ? finish_entry(state, index, 0) : MPI_SUCCESS;
}

int mv_complete(mv_call *call, const mv_completion *completion) {
    void *few[2 * FEW];
    size_t bytes = 2 * (size_t)completion->count * sizeof(void *);
    void **room = completion->count <= FEW ? memset(few, 0, bytes) : mv_alloc_zeroed(bytes);
    progress state = {.call = call,
                      .asked = completion,
                      .requests = (mv_request **)room,
                      .operations = (mv_operation **)room + completion->count};
    int error = !resolve(&state)             ? call->error
                : completion->rule == MV_ALL ? complete_all(&state)
                : completion->rule == MV_ONE ? complete_one(&state)
                                             : complete_some(&state);
    if (room != few)
        mv_free(room);
    return error;
}

int mv_peek(mv_call *call, mv_request *request, int *flag, MPI_Status *status) {
    if (!request || !request->active) {
        *flag = true;
        mv_status_set_empty(status);
        return MPI_SUCCESS;
    }
    mv_wait wait = {.rule = MV_ONE,
                    .may_miss = true,
                    .count = 1,
                    .operations = &request->operation,
                    .outputs = {{flag, sizeof *flag}, {status == MPI_STATUS_IGNORE ? NULL : status, sizeof *status}}};
    *flag = mv_await(&wait);
    return *flag ? mv_request_report(call, request, status) : MPI_SUCCESS;
}
