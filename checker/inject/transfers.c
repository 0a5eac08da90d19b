#include "checker/inject/transfers.h"

#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "host/host.h"
#include "mpi_model/call.h"

/* A sample need not try it where the rank has only fatal handlers so far. */
static bool choose_to_fail(int *node, const mv_rank *rank) {
    int odds = 2 * MV_MAX(mv_search->totals.most_sends, 2);
    mv_decision made =
        mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, rank->tolerant_comms > 0 ? odds : 0, .signature = mv_run.shape});
    *node = made.node;
    return made.branch != 0;
}

void mv_choose_transfer_failure(mv_op_record *send) {
    mv_message *message = send->message;
    if (send->mailbox->inbox->context->window || send->mailbox->inbox->lane == MV_LANE_INNER)
        return;
    if (mv_settings.replays) {
        message->fails_receive = mv_schedule_says_transfer_fails(send, &message->fails_send);
    } else if (mv_run.failed_transfers.count >= mv_settings.failed_transfers) {
        return;
    } else {
        message->fails_send = send->mode != MV_BUFFERED && choose_to_fail(&send->send_failure_node, message->sender);
        message->fails_receive = message->fails_send || choose_to_fail(&send->failure_node, message->inbox->owner);
    }
    message->fails_send &= send->mode != MV_BUFFERED;
    send->fails_receive = message->fails_receive;
    send->fails_send = message->fails_send;
    if (send->fails_receive)
        MV_PUSH(mv_run.failed_transfers, send);
}

static bool is_made_to_fail(const mv_op_record *op) {
    return op && !op->abandoned && op->partner &&
           (op->kind == MV_SENDING ? op->fails_send : op->partner->fails_receive);
}

void mv_transfers_at_return(const mv_wait *wait) {
    for (int i = 0; mv_run.failed_transfers.count > 0 && i < wait->count; i++) {
        const mv_operation *operation = wait->operations[i];
        if (!operation->chosen || !is_made_to_fail(operation->note))
            continue;
        if (!operation->tolerated) {
            mv_run.is_void = mv_run.threads[mv_self->id].is_aborting = true;
            mv_host_yield();
        }
        mv_search->totals.injected |= MV_HAS_FAILED_TRANSFER;
    }
}

int mv_transfers_next_to_abort(void) {
    for (int rank = 0; mv_settings.replays && mv_run.is_void && rank < mv_world.setup.size; rank++) {
        if (mv_run.threads[rank].is_aborting) {
            mv_run.threads[rank].is_aborting = false;
            return rank;
        }
    }
    return -1;
}

/* Its rank would not hear of a failure, and go on without the data. */
static bool is_freed(const mv_op_record *receive) {
    return !receive->awaited && mv_rank_has_left_mpi(&mv_world.ranks[receive->rank]);
}

void mv_find_transfers_to_fail(void) {
    int sends = 0;
    for (int i = 0; mv_settings.failed_transfers > 0 && i < mv_run.ops.count; i++) {
        const mv_op_record *send = mv_run.ops.items[i];
        sends += send->kind == MV_SENDING;
        if (send->partner && send->partner->tolerated)
            mv_add_backtrack_points(send->failure_node, 1);
        if (send->partner && send->tolerated && !is_freed(send->partner))
            mv_add_backtrack_points(send->send_failure_node, 1);
    }
    mv_search->totals.most_sends = MV_MAX(mv_search->totals.most_sends, sends);
}
