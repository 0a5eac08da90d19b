#include "checker/inject/transfers.h"

#include "checker/strategy/path.h"
#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "host/host.h"

/* About one send in an execution, and only where the receiver's handler is not fatal so far. */
static void spoil_at_random(const mv_act *send, mv_message *message) {
    message->spoilt =
        message->inbox->owner->tolerant_comms > 0 && mv_path_draw(MV_MAX(mv_search->totals.most_sends, 2)) == 0;
    message->spoils_send = message->spoilt && mv_world.ranks[send->rank].tolerant_comms > 0 && mv_path_draw(2);
}

void mv_choose_to_spoil(mv_act *send) {
    mv_message *message = send->message;
    if (send->mailbox->inbox->context->window || send->mailbox->inbox->lane == MV_LANE_INNER)
        return;
    if (mv_settings.replays) {
        message->spoilt = mv_script_says_spoilt(send, &message->spoils_send);
    } else if (mv_run.spoilt.count >= mv_settings.failed_transfers) {
        return;
    } else if (mv_path_walk() == MV_AT_RANDOM) {
        spoil_at_random(send, message);
    } else {
        message->spoilt = mv_path_branch_rarely(mv_run.shape, &send->spoil_node);
        if (message->spoilt)
            message->spoils_send = mv_path_branch_rarely(mv_run.shape, &send->spoil_node);
    }
    message->spoils_send &= send->mode != MV_BUFFERED;
    send->spoilt = message->spoilt;
    send->spoils_send = message->spoils_send;
    if (send->spoilt)
        MV_PUSH(mv_run.spoilt, send);
}

static bool is_spoilt(const mv_act *act) {
    return act && !act->abandoned && act->partner &&
           (act->kind == MV_SENDING ? act->spoils_send : act->partner->spoilt);
}

void mv_spoiling_at_return(const mv_wait *wait) {
    for (int i = 0; mv_run.spoilt.count > 0 && i < wait->count; i++) {
        const mv_operation *operation = wait->operations[i];
        if (!operation->chosen || !is_spoilt(operation->note))
            continue;
        if (!operation->tolerated && !mv_settings.replays) {
            mv_run.is_void = true;
            mv_host_yield();
        }
        mv_search->totals.injected |= MV_HAS_SPOILT;
    }
}

void mv_find_sends_to_spoil(void) {
    int sends = 0;
    for (int i = 0; mv_settings.failed_transfers > 0 && i < mv_run.acts.count; i++) {
        const mv_act *send = mv_run.acts.items[i];
        sends += send->kind == MV_SENDING;
        if (send->spoil_node >= 0 && send->partner && send->partner->tolerated &&
            (!send->spoilt || (send->tolerated && send->mode != MV_BUFFERED)))
            mv_search->nodes[send->spoil_node].has_late = true;
    }
    mv_search->totals.most_sends = MV_MAX(mv_search->totals.most_sends, sends);
}
