/* Turns the record of an execution into the lines of its schedule. */
#include "checker/schedule/schedule.h"

#include "base/text.h"
#include "runtime/reply.h"
#include "wire/choices.h"

static void send_line(mv_line_kind kind, const int *numbers, int count) {
    mv_text line = {0};
    mv_text_add(&line, "%s", mv_line_forms[kind].word);
    for (int i = 0; i < count; i++)
        mv_text_add(&line, " %d", numbers[i]);
    mv_reply("choice", "%s", line.bytes);
    mv_free(line.bytes);
}

#define SEND_LINE(kind, ...) send_line(kind, (int[]){__VA_ARGS__}, (int)MV_COUNT_OF(((int[]){__VA_ARGS__})))

static void send_entries(mv_line_kind kind, int rank, int number, const mv_question *question) {
    MV_ARRAY(int) numbers = {0};
    MV_PUSH(numbers, rank);
    MV_PUSH(numbers, number);
    for (int i = 0; i < question->count; i++)
        if (question->entries[i].chosen && (kind == MV_LINE_WAIT || question->entries[i].interrupted))
            MV_PUSH(numbers, i);
    if (numbers.count > 2)
        send_line(kind, numbers.items, numbers.count);
    mv_free(numbers.items);
}

static void send_lines_for_turn(const mv_turn *turn) {
    if (turn->kind == MV_CANCELLING) {
        if (turn->before == turn->cancelled->cancel_asked)
            SEND_LINE(MV_LINE_CANCEL, turn->rank, turn->cancelled->number, turn->cancelled->resolved == turn->returned);
        return;
    }
    if (turn->answered < 0)
        return;
    const mv_question *question = turn->questions[turn->answered];
    int number = turn->number + turn->answered;
    if (question->found) {
        SEND_LINE(MV_LINE_PROBE, turn->rank, number, question->found->rank, question->found->number);
    } else if (question->rule == MV_PROBE) {
        SEND_LINE(MV_LINE_NOTICE, turn->rank, number, question->fault + 1);
    } else if (turn->kind != MV_WAITING || !turn->certain) {
        send_entries(MV_LINE_WAIT, turn->rank, number, question);
        send_entries(MV_LINE_INTERRUPT, turn->rank, number, question);
    }
}

static void send_lines_to_stay(const mv_reach *reach, const mv_turn *turn) {
    for (int i = 0; i < turn->question_count; i++) {
        const mv_question *question = turn->questions[i];
        for (const mv_entry *entry = question->entries; entry < question->entries + question->count; entry++) {
            if (entry->act && (entry->act->kind != MV_RECEIVING || entry->act->whole) &&
                !mv_reach_obliges(reach, entry))
                SEND_LINE(MV_LINE_UNBUFFERED, turn->rank, entry->act->number);
        }
        if (question->rule == MV_ALL_OR_FAILURE && !question->failure_obliges)
            SEND_LINE(MV_LINE_WHOLE, turn->rank, turn->number);
    }
}

static void send_injections(const mv_reach *reach) {
    for (int i = 0; i < mv_run.spoilt.count; i++) {
        const mv_act *send = mv_run.spoilt.items[i];
        if (mv_reach_holds(reach, send->posted))
            SEND_LINE(MV_LINE_SPOIL, send->rank, send->number, send->spoils_send);
    }
    for (const mv_death *death = mv_run.deaths.items; death < mv_run.deaths.items + mv_run.deaths.count; death++) {
        const mv_thread *thread = &mv_run.threads[death->rank];
        if (mv_world.ranks[death->rank].dead && mv_reach_holds(reach, death->event))
            SEND_LINE(MV_LINE_DIE, death->rank, thread->turns, thread->acts, thread->deeds);
    }
    if (mv_run.delay && mv_reach_holds(reach, mv_run.delay->event))
        SEND_LINE(MV_LINE_DELAY, mv_run.delay->rank, mv_run.delay->acts);
    for (int i = 0; i < mv_run.preferences.count; i++)
        if (mv_reach_holds(reach, mv_run.preferences.items[i].event))
            SEND_LINE(MV_LINE_OTHER, mv_run.preferences.items[i].rank, mv_run.preferences.items[i].turns);
}

void mv_script_send(const mv_reach *reach) {
    const mv_act **taken_at = mv_wildcard_matches(), **abandoned_at = mv_abandonments();
    send_injections(reach);
    for (int event = 0; event < mv_events.events.count; event++) {
        const mv_act *receive = taken_at[event], *abandoned = abandoned_at[event];
        if (!mv_reach_holds(reach, event))
            continue;
        if (receive && mv_act_is_for_token(receive))
            SEND_LINE(MV_LINE_GRANT, receive->partner->rank, receive->partner->number);
        else if (receive)
            SEND_LINE(MV_LINE_RECEIVE, receive->rank, receive->number, receive->partner->rank,
                      receive->partner->number);
        if (abandoned)
            SEND_LINE(MV_LINE_ABANDON, abandoned->rank, abandoned->number, abandoned->fault + 1);
        if (mv_events.events.items[event].turn)
            send_lines_for_turn(mv_events.events.items[event].turn);
    }
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        const mv_thread *thread = &mv_run.threads[rank];
        const mv_turn *turn = reach ? mv_reach_turn(reach, rank) : thread->turn;
        if (thread->poller)
            SEND_LINE(MV_LINE_POLLS, rank, turn ? turn->number : thread->turns);
        if (reach && turn)
            send_lines_to_stay(reach, turn);
    }
    mv_free(taken_at);
    mv_free(abandoned_at);
}
