#include "checker/schedule/writer.h"

#include "base/text.h"
#include "checker/inject/losses.h"
#include "checker/machine/traits.h"
#include "checker/threads/interleaver.h"
#include "runtime/reply.h"
#include "wire/choices.h"

static void send_line(mv_line_kind kind, const int *numbers, int count) {
    mv_text line = {0};
    mv_text_add(&line, "%s", mv_line_forms[kind].word);
    for (int i = 0; i < count; i++) {
        if (numbers[i] < 0 && mv_names_thread(kind, (unsigned)i))
            mv_text_add(&line, " %d.%d", ~numbers[i] / MV_MOST_THREADS, ~numbers[i] % MV_MOST_THREADS);
        else
            mv_text_add(&line, " %d", numbers[i]);
    }
    mv_reply("choice", "%s", line.bytes);
    mv_free(line.bytes);
}

#define SEND_LINE(kind, ...) send_line(kind, (int[]){__VA_ARGS__}, (int)MV_COUNT_OF(((int[]){__VA_ARGS__})))

static void send_entries(mv_line_kind kind, int rank, int number, const mv_wait_record *wait) {
    MV_ARRAY(int) numbers = {0};
    MV_PUSH(numbers, rank);
    MV_PUSH(numbers, number);
    for (int i = 0; i < wait->count; i++)
        if (wait->entries[i].chosen && (kind == MV_LINE_WAIT || wait->entries[i].interrupted))
            MV_PUSH(numbers, i);
    if (numbers.count > 2)
        send_line(kind, numbers.items, numbers.count);
    mv_free(numbers.items);
}

static void send_lines_for_call(const mv_call_record *call) {
    if (call->kind == MV_CANCELLING) {
        if (call->before == call->cancelled->cancel_asked)
            SEND_LINE(MV_LINE_CANCEL, MV_NAME_IN(call->cancelled), call->cancelled->number,
                      call->cancelled->resolved == call->returned);
        return;
    }
    if (call->answered < 0 && call->kind == MV_WAITING)
        SEND_LINE(MV_LINE_LEAVE, MV_NAME_IN(call), call->number);
    if (call->answered < 0)
        return;
    const mv_wait_record *wait = call->waits[call->answered];
    int number = call->number + call->answered;
    if (wait->found) {
        SEND_LINE(MV_LINE_PROBE, MV_NAME_IN(call), number, MV_NAME_IN(wait->found), wait->found->number);
    } else if (wait->rule == MV_PROBE) {
        SEND_LINE(MV_LINE_NOTICE, MV_NAME_IN(call), number, wait->fault + 1);
    } else if (call->kind != MV_WAITING || !call->certain) {
        send_entries(MV_LINE_WAIT, MV_NAME_IN(call), number, wait);
        send_entries(MV_LINE_INTERRUPT, MV_NAME_IN(call), number, wait);
        if (wait->has_blamed)
            SEND_LINE(MV_LINE_BLAME, MV_NAME_IN(call), number, wait->fault + 1);
    }
}

static void send_lines_to_stay(const mv_reach *reach, const mv_call_record *call) {
    for (int i = 0; i < call->wait_count; i++) {
        const mv_wait_record *wait = call->waits[i];
        for (const mv_entry *entry = wait->entries; entry < wait->entries + wait->count; entry++) {
            if (entry->op && (entry->op->kind != MV_RECEIVING || entry->op->whole) && !mv_must_complete(reach, entry))
                SEND_LINE(MV_LINE_UNBUFFERED, MV_NAME_IN(entry->op), entry->op->number);
        }
        if (wait->rule == MV_ALL_OR_FAILURE && !wait->failure_obliges)
            SEND_LINE(MV_LINE_WHOLE, MV_NAME_IN(call), call->number);
    }
}

static void send_injections(const mv_reach *reach) {
    for (int i = 0; i < mv_run.failed_transfers.count; i++) {
        const mv_op_record *send = mv_run.failed_transfers.items[i];
        if (mv_reach_holds(reach, send->posted))
            SEND_LINE(MV_LINE_TRANSFER, MV_NAME_IN(send), send->number, send->fails_send);
    }
    for (const mv_death *death = mv_run.deaths.items; death < mv_run.deaths.items + mv_run.deaths.count; death++) {
        const mv_thread *thread = &mv_run.threads[death->rank];
        if (mv_world.ranks[death->rank].dead && mv_reach_holds(reach, death->event))
            SEND_LINE(MV_LINE_DIE, death->rank, thread->calls, thread->ops, thread->deeds);
    }
    for (int i = 0; i < mv_run.delays.count; i++) {
        const mv_delay *delay = mv_run.delays.items[i];
        if (mv_reach_holds(reach, delay->event))
            SEND_LINE(MV_LINE_POSTPONE, delay->rank, delay->number, delay->is_hastened ? delay->chances.count : 0);
    }
    for (int i = 0; i < mv_run.deferrals.count; i++)
        if (mv_reach_holds(reach, mv_run.deferrals.items[i].event))
            SEND_LINE(MV_LINE_DEFER, mv_run.deferrals.items[i].rank, mv_run.deferrals.items[i].ops);
    for (int i = 0; i < mv_run.preferences.count; i++)
        if (mv_reach_holds(reach, mv_run.preferences.items[i].event))
            SEND_LINE(MV_LINE_OTHER, mv_run.preferences.items[i].rank, mv_run.preferences.items[i].calls);
}

static void send_losses(const mv_reach *reach) {
    mv_prefix prefix = mv_prefix_of_reach(reach);
    for (int i = 0; i < mv_run.ops.count; i++)
        if (mv_is_lost(&prefix, mv_run.ops.items[i]))
            SEND_LINE(MV_LINE_LOSE, MV_NAME_IN(mv_run.ops.items[i]), mv_run.ops.items[i]->number);
}

static void send_unordered_ranks(void) {
    bool *is_sent = MV_NEW_ARRAY(bool, mv_world.setup.size);
    for (const mv_mailbox *mailbox = mv_run.mailboxes; mailbox; mailbox = mailbox->next) {
        int rank = mailbox->inbox->owner->id;
        if (mailbox->is_unordered && !is_sent[rank])
            SEND_LINE(MV_LINE_UNORDERED, rank);
        is_sent[rank] |= mailbox->is_unordered;
    }
    mv_free(is_sent);
}

static void send_spawns(void) {
    for (int process = mv_world.setup.launched; process < mv_world.setup.size; process++) {
        const mv_cohort *cohort = mv_world.ranks[process].cohort;
        if (cohort && cohort->first == process)
            SEND_LINE(MV_LINE_SPAWN, cohort->spawner, cohort->ordinal, cohort->first, cohort->size);
    }
}

/* By the thread's name: 1 + the point at which it is stuck, for those that are. */
static mv_map last_points_in(const mv_reach *reach) {
    mv_map points = {0};
    for (int i = 0; reach && i < mv_thread_count(); i++) {
        const mv_call_record *call = reach->next[i] == MV_NEVER ? NULL : mv_events.events.items[reach->next[i]].call;
        if (reach->next[i] != MV_NEVER)
            mv_map_put(&points, (uint64_t)mv_name_of_thread(mv_thread_at(i)),
                       (void *)(intptr_t)(1 + (call ? call->point : 0)));
    }
    return points;
}

static void send_turns(const mv_reach *reach) {
    mv_map last_points = mv_run.has_threads ? last_points_in(reach) : (mv_map){0};
    for (int rank = 0; mv_run.has_threads && rank < mv_world.setup.size; rank++) {
        const mv_interleaver *first = mv_run.threads[rank].interleaver;
        for (int i = 0; first && i < first->team->turns.count; i++) {
            const mv_turn *turn = &first->team->turns.items[i];
            int name = mv_name_of_thread(turn->thread);
            int last = (int)(intptr_t)mv_map_get(&last_points, (uint64_t)name) - 1;
            if (last < 0 || turn->from < last)
                SEND_LINE(MV_LINE_TURN, name, last < 0 ? turn->until : MV_MIN(turn->until, last));
        }
        const mv_thread *running = first && first->team->is_running ? mv_current_thread(rank) : NULL;
        if (running)
            SEND_LINE(MV_LINE_TURN, mv_name_of_thread(running), running->own_points + 1);
    }
    mv_map_clear(&last_points);
}

void mv_schedule_send(const mv_reach *reach) {
    const mv_op_record **taken_at = mv_wildcard_matches(), **abandoned_at = mv_abandonments();
    for (mv_trait trait = 0; trait < MV_TRAITS; trait++)
        if (mv_way_taken(trait))
            SEND_LINE(MV_LINE_MACHINE, 0, (int)trait, mv_way_taken(trait));
    send_spawns();
    send_injections(reach);
    send_unordered_ranks();
    for (int i = 0; i < mv_run.bared.count; i++)
        SEND_LINE(MV_LINE_BARE, mv_run.bared.items[i].rank, mv_run.bared.items[i].pattern);
    if (reach && reach->loses_messages)
        send_losses(reach);
    for (int event = 0; event < mv_events.events.count; event++) {
        const mv_op_record *receive = taken_at[event], *abandoned = abandoned_at[event];
        if (!mv_reach_holds(reach, event))
            continue;
        if (receive && mv_op_is_for_token(receive))
            SEND_LINE(MV_LINE_GRANT, MV_NAME_IN(receive->partner), receive->partner->number);
        else if (receive)
            SEND_LINE(MV_LINE_RECEIVE, MV_NAME_IN(receive), receive->number, MV_NAME_IN(receive->partner),
                      receive->partner->number);
        if (abandoned)
            SEND_LINE(MV_LINE_ABANDON, MV_NAME_IN(abandoned), abandoned->number, abandoned->fault + 1);
        if (mv_events.events.items[event].call)
            send_lines_for_call(mv_events.events.items[event].call);
    }
    send_turns(reach);
    for (int i = 0; i < mv_thread_count(); i++) {
        const mv_thread *thread = mv_thread_at(i);
        const mv_call_record *call = reach ? mv_reach_call(reach, i) : thread->call;
        if (thread->has_watched)
            SEND_LINE(MV_LINE_WATCH, i);
        if (thread->poller)
            SEND_LINE(MV_LINE_POLLS, mv_name_of_thread(thread), call ? call->number : thread->calls);
        if (reach && call)
            send_lines_to_stay(reach, call);
    }
    mv_free(taken_at);
    mv_free(abandoned_at);
}
