#include "mpi_model/endings.h"

#include "mpi_model/inbox.h"

bool mv_wait_can_end(const mv_wait *wait) {
    if (wait->interrupted)
        return true;
    if (wait->rule == MV_PROBE)
        return mv_inbox_oldest(wait->inbox, wait->pattern) != NULL;
    return mv_rule_can_end(wait->rule, wait->count, wait->done, wait->failed);
}

void mv_wait_take_what_is_there(mv_wait *wait) {
    if (wait->rule == MV_PROBE && !wait->interrupted)
        wait->found = mv_inbox_oldest(wait->inbox, wait->pattern);
    for (int i = 0; i < wait->count; i++) {
        mv_operation *operation = wait->operations[i];
        operation->interrupted &= !mv_operation_done(operation);
        operation->chosen = mv_operation_done(operation) || operation->interrupted;
        if (wait->rule == MV_ONE && operation->chosen)
            break;
    }
}
