#include "checker/script.h"

#include "base/text.h"
#include "runtime/reply.h"

static void send_line_for_turn(const mv_turn *turn) {
    if (turn->kind == MV_CANCELLING) {
        if (turn->before == turn->cancelled->cancel_asked)
            mv_reply("choice", "cancel %d %d %d", turn->rank, turn->cancelled->number, turn->cancelled->cancelled);
        return;
    }
    if (turn->answered < 0)
        return;
    const mv_question *question = turn->questions[turn->answered];
    int number = turn->number + turn->answered;
    if (question->rule == MV_PROBE) {
        mv_reply("choice", "probe %d %d %d %d", turn->rank, number, question->found->rank, question->found->number);
    } else if (turn->kind != MV_WAITING || !turn->certain) {
        mv_text line = {0};
        mv_text_add(&line, "wait %d %d", turn->rank, number);
        for (int i = 0; i < question->count; i++)
            if (question->entries[i].chosen)
                mv_text_add(&line, " %d", i);
        mv_reply("choice", "%s", line.bytes);
        mv_free(line.bytes);
    }
}

static void send_lines_to_stay(const mv_reach *reach, const mv_turn *turn) {
    for (int i = 0; i < turn->question_count; i++) {
        const mv_question *question = turn->questions[i];
        for (const mv_entry *entry = question->entries; entry < question->entries + question->count; entry++) {
            if (entry->act && entry->act->kind != MV_RECEIVING && !mv_reach_obliges(reach, entry))
                mv_reply("choice", "unbuffered %d %d", turn->rank, entry->act->number);
        }
        if (question->rule == MV_ALL_OR_FAILURE && !question->failure_obliges)
            mv_reply("choice", "whole %d %d", turn->rank, turn->number);
    }
}

void mv_script_send(const mv_reach *reach) {
    const mv_act **taken_at = mv_wildcard_matches();
    for (int event = 0; event < mv_events.events.count; event++) {
        const mv_act *receive = taken_at[event];
        if (reach && !reach->happened[event])
            continue;
        if (receive)
            mv_reply("choice", "receive %d %d %d %d", receive->rank, receive->number, receive->partner->rank,
                     receive->partner->number);
        if (mv_events.events.items[event].turn)
            send_line_for_turn(mv_events.events.items[event].turn);
    }
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        const mv_thread *thread = &mv_run.threads[rank];
        const mv_turn *turn = reach ? mv_reach_turn(reach, rank) : thread->turn;
        if (thread->poller)
            mv_reply("choice", "polls %d %d", rank, turn ? turn->number : thread->turns);
        if (reach && turn)
            send_lines_to_stay(reach, turn);
    }
    mv_free(taken_at);
}
