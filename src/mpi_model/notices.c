#include "mpi_model/notices.h"

#include <string.h>

typedef struct listener {
    const void *subject;
    mv_operation operation;
    mv_link in_rank;
} listener;

bool mv_await_notice(const void *subject, const mv_wait *wait) {
    listener self = {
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

void mv_give_notice(mv_rank *rank, const void *subject) {
    MV_LIST_EACH (link, &rank->listeners) {
        listener *each = MV_CONTAINER(link, listener, in_rank);
        if (each->subject == subject && each->operation.holds > 0)
            mv_operation_release(&each->operation);
    }
}
