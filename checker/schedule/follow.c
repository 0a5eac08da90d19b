#include "checker/schedule/follow.h"

#include "checker/explore/alternatives.h"
#include "checker/explore/choices.h"
#include "checker/inject/faults.h"
#include "checker/schedule/schedule.h"

static struct {
    mv_map by_name;
    int count, forgotten;
} known_ops;

void mv_following_begin(void) {
    known_ops = (typeof(known_ops)){0};
}

static mv_op_record *op_named(int rank, int number) {
    if (known_ops.forgotten != mv_run.forgetting.ops) {
        mv_map_clear(&known_ops.by_name);
        known_ops = (typeof(known_ops)){.forgotten = mv_run.forgetting.ops};
    }
    for (; known_ops.count < mv_run.ops.count; known_ops.count++) {
        mv_op_record *op = mv_run.ops.items[known_ops.count];
        mv_map_put(&known_ops.by_name, mv_pair_key(MV_NAME_IN(op), op->number), op);
    }
    return mv_map_get(&known_ops.by_name, mv_pair_key(rank, number));
}

static mv_op_record *message_named(const mv_line *next, const mv_mailbox *mailbox) {
    mv_op_record *send = op_named(next->values.items[0], next->values.items[1]);
    return send && send->kind == MV_SENDING && send->mailbox == mailbox ? send : NULL;
}

static bool carry_out_receive(const mv_line *next) {
    mv_op_record *receive = op_named(next->rank, next->number);
    mv_op_record *send = receive && receive->kind == MV_RECEIVING ? message_named(next, receive->mailbox) : NULL;
    if (send && receive->partner == send) /* under a profile in which nothing overtakes */
        return true;
    if (!send || receive->resolved != MV_NEVER || !mv_is_offered(mv_asker_of_receive(receive), send))
        return false;
    if (mv_schedule_steers())
        mv_note_offers(receive);
    mv_take_message(receive, send);
    return true;
}

static bool carry_out_grant(const mv_line *next) {
    mv_op_record *asking = op_named(next->rank, next->number);
    mv_op_record *offer = asking && mv_op_is_for_token(asking) ? asking->mailbox->last_receive : NULL;
    if (!offer || offer->resolved != MV_NEVER || !mv_is_offered(mv_asker_of_receive(offer), asking))
        return false;
    mv_take_message(offer, asking);
    return true;
}

static bool carry_out_abandon(const mv_line *next) {
    mv_op_record *op = op_named(next->rank, next->number);
    int fault = next->values.items[0] - 1;
    if (!op || op->done != MV_NEVER || !(mv_threats_to_op(NULL, op) & mv_threat_of(fault)))
        return false;
    mv_abandon(op, fault);
    return true;
}

static bool prepare_probe(const mv_line *next, mv_wait_record *probe) {
    if (next->kind == MV_LINE_NOTICE) {
        probe->fault = next->values.items[0] - 1;
        return mv_threats_now(mv_rank_of_thread(mv_thread_named(next->rank)), &probe->exposure) &
               mv_threat_of(probe->fault);
    }
    mv_op_record *send = message_named(next, probe->mailbox);
    probe->found = send && mv_is_offered(mv_asker_of_probe(probe), send) ? send : NULL;
    return probe->found != NULL;
}

static bool prepare_interruptions(const mv_line *listed, mv_wait_record *wait) {
    for (int i = 0; listed && i < listed->values.count; i++) {
        mv_entry *entry = listed->values.items[i] < wait->count ? &wait->entries[listed->values.items[i]] : NULL;
        mv_threats deaths = entry ? mv_interruptions_of(NULL, entry) : 0;
        if (!deaths)
            return false;
        entry->interrupted = deaths;
        entry->fault = mv_fault_of(deaths);
    }
    return true;
}

static bool is_dead(int rank) {
    return rank >= 0 && rank < mv_world.setup.size && mv_world.ranks[rank].dead;
}

static bool prepare_answer(const mv_line *next, mv_wait_record *wait) {
    if ((next->kind == MV_LINE_WAIT) == (wait->rule == MV_PROBE))
        return false;
    if (wait->rule == MV_PROBE)
        return prepare_probe(next, wait);
    int failed = 0;
    if (!prepare_interruptions(mv_schedule_line(MV_LINE_INTERRUPT, next->rank, next->number), wait))
        return false;
    const mv_line *blame = mv_schedule_line(MV_LINE_BLAME, next->rank, next->number);
    if (blame && !is_dead(blame->values.items[0] - 1))
        return false;
    if (blame)
        mv_blame(wait, blame->values.items[0] - 1);
    for (int i = 0; i < next->values.count; i++) {
        int index = next->values.items[i];
        if (index >= wait->count || (i > 0 && index <= next->values.items[i - 1]) ||
            !mv_entry_is_ready(&wait->entries[index]))
            return false;
        failed += mv_entry_ends_early(wait, &wait->entries[index]);
    }
    if (!mv_rule_allows(wait->rule, wait->count, next->values.count, failed))
        return false;
    for (int i = 0; i < next->values.count; i++)
        wait->entries[next->values.items[i]].chosen = true;
    return true;
}

static bool carry_out(const mv_line *next) {
    if (next->kind == MV_LINE_RECEIVE)
        return carry_out_receive(next);
    if (next->kind == MV_LINE_GRANT)
        return carry_out_grant(next);
    if (next->kind == MV_LINE_ABANDON)
        return carry_out_abandon(next);
    mv_thread *thread = mv_thread_named(next->rank);
    mv_call_record *call = thread ? thread->call : NULL;
    if (!call || (next->kind == MV_LINE_CANCEL) != (call->kind == MV_CANCELLING))
        return false;
    if (next->kind == MV_LINE_CANCEL) {
        if (call->cancelled->number != next->number || (call->cancelled->resolved == MV_NEVER) != next->values.items[0])
            return false;
        mv_make_thread_runnable(thread);
        return true;
    }
    if (call->number != next->number || !prepare_answer(next, call->waits[0]))
        return false;
    mv_end_call(call, 0);
    return true;
}

bool mv_schedule_step(void) {
    MV_LIST_EACH (link, mv_schedule_lines_left()) {
        if (carry_out(MV_CONTAINER(link, mv_line, in_order))) {
            mv_list_remove(mv_schedule_lines_left(), link);
            return true;
        }
    }
    return false;
}
