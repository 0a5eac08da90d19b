#include "checker/inject/transfers.h"

#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "host/host.h"

/* A sample need not try it where the rank has only fatal handlers so far. */
static bool choose_to_fail(mv_op_record *send, const mv_rank *rank, int odds) {
    mv_decision made =
        mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, rank->tolerant_comms > 0 ? odds : 0, mv_run.shape});
    send->failure_node = made.node;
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
        message->fails_receive = choose_to_fail(send, message->inbox->owner, MV_MAX(mv_search->totals.most_sends, 2));
        message->fails_send = message->fails_receive && choose_to_fail(send, &mv_world.ranks[send->rank], 2);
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
        if (!operation->tolerated && !mv_settings.replays) {
            mv_run.is_void = true;
            mv_host_yield();
        }
        mv_search->totals.injected |= MV_HAS_FAILED_TRANSFER;
    }
}

void mv_find_transfers_to_fail(void) {
    int sends = 0;
    for (int i = 0; mv_settings.failed_transfers > 0 && i < mv_run.ops.count; i++) {
        const mv_op_record *send = mv_run.ops.items[i];
        sends += send->kind == MV_SENDING;
        if (send->failure_node >= 0 && send->partner && send->partner->tolerated &&
            (!send->fails_receive || (send->tolerated && send->mode != MV_BUFFERED)))
            mv_add_backtrack_points(send->failure_node, 1);
    }
    mv_search->totals.most_sends = MV_MAX(mv_search->totals.most_sends, sends);
}
