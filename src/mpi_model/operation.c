#include "mpi_model/operation.h"

#include "mpi_model/call.h"
#include "mpi_model/driver.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"

#include <string.h>

/* A call that waits for what another thread of its rank is doing inside MPI. */
typedef struct waiting_call {
    const void *subject; /* an operation or a latch */
    mv_operation operation;
    mv_link in_rank;
} waiting_call;

/* Instead of `wait`, whose outputs it has, and like which it may miss. Returns false if it does. */
static bool await_notice(const void *subject, const mv_wait *wait) {
    waiting_call self = {
        .subject = subject,
        .operation = {
            .kind = MV_LOCAL, .rank = mv_self, .holds = 1, .blocking = true, .purpose = "for another thread"}};
    mv_wait instead = {
        .rule = MV_ONE, .may_miss = wait->may_miss, .count = 1, .operations = (mv_operation *[]){&self.operation}};
    memcpy(instead.outputs, wait->outputs, sizeof instead.outputs);
    mv_list_append(&mv_self->listeners, &self.in_rank);
    bool has_come = mv_await(&instead);
    mv_list_remove(&mv_self->listeners, &self.in_rank);
    return has_come;
}

static void give_notice(mv_rank *rank, const void *subject) {
    MV_LIST_EACH (link, &rank->listeners) {
        waiting_call *each = MV_CONTAINER(link, waiting_call, in_rank);
        if (each->subject == subject && each->operation.holds > 0)
            mv_operation_release(&each->operation);
    }
}

void mv_latch_take(bool *latch) {
    while (*latch)
        await_notice(latch, &(mv_wait){0});
    *latch = true;
}

void mv_latch_give(bool *latch) {
    *latch = false;
    give_notice(mv_self, latch);
}

static void count_done(mv_wait *wait, const mv_operation *operation) {
    wait->done++;
    wait->failed += wait->rule == MV_ALL_OR_FAILURE && mv_operation_failed(operation);
}

void mv_operation_announce(mv_operation *operation) {
    if (operation->wait)
        count_done(operation->wait, operation);
    MV_NOTIFY(done, operation);
    if (!operation->parent)
        mv_the_driver.wake(operation->rank);
    if (operation->rank->listeners.first)
        give_notice(operation->rank, operation);
    if (operation->when_done)
        operation->when_done(operation);
}

void mv_operation_release(mv_operation *operation) {
    if (--operation->holds > 0)
        return;
    if (!operation->abandoned)
        mv_operation_announce(operation);
    else
        MV_NOTIFY(done, operation);
}

bool mv_rule_allows(mv_rule rule, int total, int count, int failed) {
    switch (rule) {
    case MV_ALL:
    case MV_ALL_OR_FAILURE:
        return count == total || failed > 0;
    case MV_SOME:
        return count > 0;
    default:
        return count == 1;
    }
}

bool mv_rule_can_end(mv_rule rule, int total, int done, int failed) {
    return rule == MV_ONE ? done > 0 : mv_rule_allows(rule, total, done, failed);
}

static bool only_looks(const mv_origin *call) {
    return call->function == MV_FN_REQUEST_GET_STATUS || call->function == MV_FN_PARRIVED;
}

_Noreturn static void halt_on_second_waiter(const mv_operation *operation) {
    const mv_call *call = mv_self->call;
    if (only_looks(&call->origin))
        mv_unsupported(call, "a look at a request for which another thread waits");
    mv_finding *finding = mv_finding_new(MV_MPI_ERROR, "two threads of rank %d complete the same request", mv_self->id);
    mv_finding_at(finding, mv_self->id, "calls", &call->origin);
    mv_finding_at(finding, mv_self->id, "is in", operation->wait->call);
    mv_finding_at(finding, mv_self->id, "has started it with", operation->origin)->aside = true;
    mv_finding_note(finding, "only one wait or test at a time may have a request");
    mv_finding_halt(finding);
}

/* An operation is in one wait at a time. Returns false if a poll misses while another thread looks at one. */
static bool claim_operations(mv_wait *wait) {
    wait->call = &mv_self->call->origin;
    for (int i = 0; i < wait->count; i++) {
        const mv_wait *other = wait->operations[i]->wait;
        if (!other || !other->call || other->call->thread == wait->call->thread)
            continue;
        if (!only_looks(other->call))
            halt_on_second_waiter(wait->operations[i]);
        if (!await_notice(wait->operations[i], wait))
            return false;
        i = -1;
    }
    return true;
}

bool mv_await(mv_wait *wait) {
    mv_rank *rank = wait->rank = mv_self;
    int certain = 0;
    for (int i = 0; rank->call && rank->call->translation && i < MV_MOST_OUTPUTS; i++)
        mv_find_original(rank->call->translation, &wait->outputs[i].start, &wait->outputs[i].bytes);
    if (rank->thread && rank->call && !claim_operations(wait))
        return false;
    for (int i = 0; i < wait->count; i++) {
        mv_operation *operation = wait->operations[i];
        operation->wait = wait;
        operation->chosen = operation->interrupted = false;
        if (mv_operation_done(operation))
            count_done(wait, operation);
        certain += operation->certain;
    }
    if (certain > 0 && mv_rule_can_end(wait->rule, wait->count, certain, 0))
        wait->may_miss = false;
    rank->wait = wait;
    bool ended = mv_the_driver.await(wait);
    rank->wait = NULL;
    rank->changes += ended && !wait->found_again;
    for (int i = 0; i < wait->count; i++)
        wait->operations[i]->wait = NULL;
    for (int i = 0; rank->listeners.first && i < wait->count; i++)
        if (mv_operation_done(wait->operations[i]))
            give_notice(rank, wait->operations[i]);
    return ended;
}
