#include "mpi_model/operation.h"

#include "mpi_model/engine.h"
#include "mpi_model/inbox.h"

void mv_operation_release(mv_operation *operation) {
    if (--operation->holds > 0)
        return;
    mv_wait *wait = operation->wait;
    if (wait) {
        wait->done++;
        wait->failed += operation->error != 0;
    }
    if (!operation->parent && mv_the_engine()->completed)
        mv_the_engine()->completed(operation);
    if (!operation->parent)
        mv_the_engine()->wake(operation->rank);
    if (operation->when_done)
        operation->when_done(operation);
}

bool mv_rule_allows(mv_rule rule, int total, int count, int failed) {
    switch (rule) {
    case MV_ALL:
        return count == total;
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

bool mv_wait_can_end(const mv_wait *wait) {
    if (wait->rule == MV_PROBE)
        return mv_inbox_oldest(wait->inbox, wait->pattern) != NULL;
    return mv_rule_can_end(wait->rule, wait->count, wait->done, wait->failed);
}

void mv_wait_take_what_is_there(mv_wait *wait) {
    if (wait->rule == MV_PROBE)
        wait->found = mv_inbox_oldest(wait->inbox, wait->pattern);
    for (int i = 0; i < wait->count; i++) {
        wait->operations[i]->chosen = mv_operation_done(wait->operations[i]);
        if (wait->rule == MV_ONE && wait->operations[i]->chosen)
            break;
    }
}

bool mv_await(mv_wait *wait) {
    mv_rank *rank = mv_self;
    int certain = 0;
    for (int i = 0; i < wait->count; i++) {
        mv_operation *operation = wait->operations[i];
        operation->wait = wait;
        operation->chosen = false;
        wait->done += mv_operation_done(operation);
        wait->failed += mv_operation_done(operation) && operation->error;
        certain += operation->certain;
    }
    if (certain > 0 && mv_rule_can_end(wait->rule, wait->count, certain, 0))
        wait->may_miss = false;
    rank->wait = wait;
    bool ended = mv_the_engine()->await(wait);
    rank->wait = NULL;
    rank->changes += ended && !wait->found_again;
    for (int i = 0; i < wait->count; i++)
        wait->operations[i]->wait = NULL;
    return ended;
}
