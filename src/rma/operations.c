#include "rma/operations.h"

#include "mpi_model/observer.h"
#include "mpi_model/packing.h"
#include "mpi_model/status.h"
#include "rma/locks.h"
#include "rma/postponed.h"
#include "rma/protocol.h"

/* A larger result is seldom worth the memory of a copy. */
enum { MOST_HELD_BACK = 4096 };

typedef struct rma_request {
    mv_request request;
    mv_operation operation;
    mv_rma rma;
    mv_window *window;
    mv_target *target; /* while it is in that list */
    mv_link in_target;
    mv_access *access; /* of one that fetches */
    char *found;
    bool has_handle;
} rma_request;

/* An operation that has not set out for its target. One that fetches nothing has a copy of its data, and no request. */
typedef struct mv_deferred {
    mv_rma rma;
    mv_origin origin;
    rma_request *fetcher;
} deferred;

mv_gate *mv_rma_gate(mv_window *window, mv_target *target) {
    return target->is_started ? &target->gate : &window->fence;
}

/* A put or a get comes after the target's call without its rank doing so. An atomic operation has to wait for its turn,
 * and so has its rank. */
static void set_out(mv_window *window, mv_target *target, const mv_rma *rma, rma_request *fetcher) {
    mv_gate *gate = mv_rma_gate(window, target);
    if (rma->op)
        mv_gate_pass(mv_self->call, gate);
    if (rma->sent.type)
        MV_NOTIFY(writing, window, target);
    int news = gate->news ? gate->news : mv_window_news_of(window, target);
    if (news)
        mv_the_driver.ordering->suppose(news);
    mv_access *access = mv_effect_issue(window, rma, fetcher ? fetcher->found : NULL);
    if (news)
        mv_the_driver.ordering->suppose(0);
    target->has_fetched |= rma->op && fetcher && target->lock_type;
    if (fetcher)
        fetcher->access = access;
    else if (access)
        MV_PUSH(target->writes, access);
}

static void defer(rma_request *self) {
    deferred late = {self->rma, mv_self->call->origin, self->found ? self : NULL};
    if (!late.fetcher) {
        MPI_Count bytes = mv_data_bytes(&self->rma.sent);
        late.rma.sent = (mv_data){mv_alloc((size_t)bytes), bytes, mv_datatype_builtin(MPI_BYTE)};
        mv_pack(&self->rma.sent, late.rma.sent.address);
        mv_object_retain(&late.rma.remote.type->object);
    }
    MV_PUSH(self->target->deferred, late);
}

bool mv_rma_fetches_from(const mv_target *target) {
    MV_LIST_EACH (link, &target->operations)
        if (MV_CONTAINER(link, rma_request, in_target)->rma.fetched.type)
            return true;
    return false;
}

void mv_rma_reach(mv_call *call, mv_window *window, mv_target *target, bool only_locally) {
    if (only_locally && !(target->claim && !target->claim->is_needed && mv_rma_fetches_from(target)))
        return;
    mv_lock_need(window, target);
    for (int i = 0; i < target->deferred.count; i++) {
        deferred *late = &target->deferred.items[i];
        mv_origin completer = call->origin;
        call->origin = late->origin;
        set_out(window, target, &late->rma, late->fetcher);
        call->origin = completer;
        if (!late->fetcher) {
            mv_free(late->rma.sent.address);
            mv_datatype_release(late->rma.remote.type);
        }
    }
    target->deferred.count = 0;
}

/* A test must not block, so an operation that fetches with a request takes the lock at once. */
static void issue(mv_call *call, rma_request *self) {
    mv_target *target = self->target;
    self->found = self->rma.fetched.type ? mv_alloc((size_t)mv_data_bytes(&self->rma.remote)) : NULL;
    mv_lock_note_operation(target);
    if (self->found && self->has_handle)
        mv_rma_reach(call, self->window, target, false);
    if (mv_lock_is_deferred(target) || !mv_gate_is_open(mv_rma_gate(self->window, target)))
        defer(self);
    else
        set_out(self->window, target, &self->rma, self->found ? self : NULL);
    mv_lock_note_return(target);
}

static void hand_over(rma_request *self) {
    if (self->found)
        mv_unpack(&self->rma.fetched, self->found,
                  MV_MIN(mv_data_bytes(&self->rma.remote), mv_data_bytes(&self->rma.fetched)));
    mv_free(self->found);
    self->found = NULL;
}

static int start(mv_call *call, mv_request *request) {
    rma_request *self = (rma_request *)request;
    const mv_rma *rma = &self->rma;
    if (rma->target == MPI_PROC_NULL || mv_data_bytes(&rma->remote) == 0) {
        mv_request_done_at_once(request);
        return MPI_SUCCESS;
    }
    self->target = mv_window_target(self->window, rma->target);
    mv_latch_take(&self->target->is_busy);
    issue(call, self);
    mv_latch_give(&self->target->is_busy);
    if (rma->fetched.type && mv_data_bytes(&rma->remote) > MOST_HELD_BACK &&
        !mv_the_driver.choose(MV_FETCH_LARGE_DATA_LATE))
        hand_over(self);
    mv_list_append(&self->target->operations, &self->in_target);
    if (rma->sent.type)
        MV_NOTIFY(buffer_taken, request, &rma->sent, false);
    if (rma->compared.type)
        MV_NOTIFY(buffer_taken, request, &rma->compared, false);
    if (rma->fetched.type)
        MV_NOTIFY(buffer_taken, request, &rma->fetched, true);
    mv_the_driver.rma->carry(&self->operation, self->window, rma->target,
                             rma->sent.type ? mv_data_bytes(&rma->sent) : 0,
                             rma->fetched.type ? mv_data_bytes(&rma->remote) : 0);
    return MPI_SUCCESS;
}

static int report(mv_call *call, mv_request *request, MPI_Status *status) {
    (void)call;
    rma_request *self = (rma_request *)request;
    if (status != MPI_STATUS_IGNORE)
        mv_status_set_hidden(status, 0, false);
    if (!self->target)
        return MPI_SUCCESS;
    hand_over(self);
    mv_list_remove(&self->target->operations, &self->in_target);
    self->target = NULL;
    return MPI_SUCCESS;
}

static void each_type(mv_rma *rma, void (*visit)(mv_datatype *)) {
    mv_datatype *types[] = {rma->remote.type, rma->sent.type, rma->fetched.type};
    for (size_t i = 0; i < MV_COUNT_OF(types); i++)
        if (types[i])
            visit(types[i]);
}

static void retain(mv_datatype *type) {
    mv_object_retain(&type->object);
}

static void destroy(mv_request *request) {
    each_type(&((rma_request *)request)->rma, mv_datatype_release);
    mv_free(((rma_request *)request)->found);
}

/* What it has read is over before its result is written, which may be to the same window. */
static void before_report(mv_request *request) {
    rma_request *self = (rma_request *)request;
    mv_postponed_complete_one(self->access);
    mv_access_complete(self->access);
    self->access = NULL;
}

int mv_rma_issue(mv_call *call, mv_window *window, const mv_rma *rma, MPI_Request *handle) {
    static const mv_request_class class = {start, report, .destroy = destroy, .before_report = before_report};
    rma_request *self = mv_request_new(call, &class, sizeof *self, offsetof(rma_request, operation), window->comm);
    self->rma = *rma;
    self->window = window;
    self->has_handle = handle != NULL;
    each_type(&self->rma, retain);
    if (handle)
        return mv_request_launch(call, &self->request, (mv_launch){MV_NONBLOCKING, handle, MPI_INFO_NULL},
                                 MPI_STATUS_IGNORE);
    self->request.form = MV_NONBLOCKING;
    mv_request_start(call, &self->request);
    return self->target ? MPI_SUCCESS : mv_request_finish(call, &self->request, NULL, MPI_STATUS_IGNORE);
}

void mv_rma_complete_locally(mv_call *call, mv_target *target) {
    while (target->operations.first) {
        mv_request *first = &MV_CONTAINER(target->operations.first, rma_request, in_target)->request;
        if (!mv_operation_done(first->operation)) {
            first->operation->when_done = NULL;
            mv_await_one(first->operation);
        }
        if (first->object.handle && !first->freed)
            mv_request_report(call, first, MPI_STATUS_IGNORE);
        else
            mv_request_finish(call, first, NULL, MPI_STATUS_IGNORE);
    }
}
