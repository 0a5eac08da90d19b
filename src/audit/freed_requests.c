/* MPI_Request_free completes nothing. The buffers stay guarded, and what a receive has got stays under its pattern,
 * until the rank knows that the message has been matched, or ends its use of MPI. */
#include "audit/buffers.h"
#include "audit/scopes.h"
#include "mpi_model/driver.h"
#include "mpi_model/finding.h"
#include "mpi_model/message.h"
#include "mpi_model/observer.h"

typedef struct mv_orphan {
    mv_request keeper;
    mv_operation operation;
    mv_request *receive; /* until it has written its buffer */
    mv_datatype *type;
    mv_link in_rank;
} orphan;

static mv_list *orphans; /* of each rank; NULL until there is one */

static void forget(void) {
    orphans = NULL;
}

static bool has_orphans(const mv_rank *rank) {
    return orphans && orphans[rank->id].first;
}

/* A buffered send has copied its data, and one that is half of a request has no guards of its own. */
static bool may_be_in_flight(const mv_request *request) {
    const mv_operation *operation = request->operation;
    if (!request->guards || request->companion || mv_world.has_faults)
        return false;
    return operation->kind == MV_RECEIVING ||
           (operation->kind == MV_SENDING && operation->message->mode != MV_BUFFERED);
}

static void adopt(mv_request *request) {
    if (!may_be_in_flight(request))
        return;
    orphan *self = MV_NEW(orphan);
    if (!mv_the_driver.follow_match(request->operation, self)) {
        mv_free(self);
        return;
    }
    self->operation.kind = request->operation->kind;
    self->keeper = (mv_request){.object = request->object,
                                .rank = request->rank,
                                .operation = &self->operation,
                                .form = request->form,
                                .freed = true};
    self->type = request->guards->data.type;
    mv_object_retain(&self->type->object);
    mv_guards_pass_on(request, &self->keeper);
    if (self->operation.kind == MV_RECEIVING) {
        self->receive = request;
        request->orphan = self;
    }
    if (!orphans)
        orphans = MV_PER_RANK(mv_list);
    mv_list_append(&orphans[request->rank->id], &self->in_rank);
}

/* The driver may still hold the orphan. */
static void let_go(orphan *self, const mv_call *call) {
    if (!self->keeper.guards)
        return;
    mv_scopes_check(&self->keeper, call);
    mv_guards_lift(&self->keeper, mv_world.has_faults ? NULL : call);
    mv_datatype_release(self->type);
    mv_list_remove(&orphans[self->keeper.rank->id], &self->in_rank);
    if (self->receive)
        self->receive->orphan = NULL;
}

static void fill(mv_request *request, bool is_done) {
    orphan *self = request->orphan;
    if (!is_done && self->keeper.guards->is_unwritable)
        mv_the_driver.halt();
    if (!is_done) {
        mv_guards_uncover(&self->keeper);
        return;
    }
    self->receive = NULL;
    request->orphan = NULL;
    if (self->keeper.guards->pattern.room > 0)
        mv_guards_cover(&self->keeper);
    else
        self->keeper.guards->is_compared = false;
}

/* After a fault a rank can know in other ways that MPI is done with a buffer. */
static void settle(const mv_call *call) {
    if (!has_orphans(call->rank))
        return;
    for (orphan *known; (known = mv_the_driver.next_known_match());) {
        let_go(known, call);
        mv_free(known);
    }
    while (mv_world.has_faults && has_orphans(call->rank))
        let_go(MV_CONTAINER(orphans[call->rank->id].first, orphan, in_rank), call);
}

/* The call may be about to write an answer into the buffer of the question. */
static void settle_before_writing(mv_request *request, const mv_call *call) {
    (void)request;
    if (call)
        settle(call);
}

static void warn_of_receive(const orphan *self, const mv_call *finalize) {
    int rank = finalize->rank->id;
    mv_finding *finding =
        mv_finding_new(MV_LEAK, "rank %d frees a receive, and never learns whether its message has come", rank);
    finding->warning = true;
    mv_finding_at(finding, rank, "posted it with", &self->keeper.object.origin);
    mv_finding_at(finding, rank, "cannot rely on its buffer before", &finalize->origin)->aside = true;
    mv_finding_help(finding, "wait for the request instead of freeing it");
    mv_finding_report(finding);
}

static void let_all_go(const mv_call *finalize) {
    settle(finalize);
    while (has_orphans(finalize->rank)) {
        orphan *self = MV_CONTAINER(orphans[finalize->rank->id].first, orphan, in_rank);
        if (self->operation.kind == MV_RECEIVING)
            warn_of_receive(self, finalize);
        let_go(self, finalize);
    }
}

const mv_observer mv_freed_request_rule = {
    .attached = forget,
    .call_ended = settle,
    .finalizing = let_all_go,
    .freeing = adopt,
    .orphan_filling = fill,
    .buffers_returned = settle_before_writing,
};
