#include "checker/choices.h"
#include "checker/script.h"
#include "runtime/job.h"

#include <stdlib.h>
#include <string.h>

typedef enum line_kind { RECEIVE, PROBE, WAIT, CANCEL, WHOLE, UNBUFFERED, POLLS, LINE_KINDS } line_kind;

typedef struct line {
    line_kind kind;
    int rank, number;
    MV_ARRAY(int) values;
    mv_link in_order;
} line;

static struct {
    mv_map lines[LINE_KINDS]; /* by rank and number; for POLLS and WHOLE, by rank */
    mv_list left;             /* the lines that a standstill has yet to carry out */
    mv_map acts;
    int acts_known;
    bool followed, given_up;
} script;

/* The launcher has checked the form of each line. */
static void load_line(const char *text) {
    static const char *const words[] = {"receive ", "probe ", "wait ", "cancel ", "whole ", "unbuffered ", "polls "};
    line *loaded = MV_NEW(line);
    char *rest;
    while (loaded->kind < POLLS && strncmp(text, words[loaded->kind], strlen(words[loaded->kind])) != 0)
        loaded->kind++;
    loaded->rank = (int)strtol(text + strlen(words[loaded->kind]), &rest, 10);
    loaded->number = (int)strtol(rest, &rest, 10);
    while (*rest)
        MV_PUSH(loaded->values, (int)strtol(rest, &rest, 10));
    bool by_rank = loaded->kind == POLLS || loaded->kind == WHOLE;
    mv_map_put(&script.lines[loaded->kind], mv_pair_key(loaded->rank, by_rank ? 0 : loaded->number), loaded);
    if (loaded->kind <= CANCEL)
        mv_list_append(&script.left, &loaded->in_order);
}

void mv_script_load(void) {
    for (mv_field field = {0}; mv_job_next("choice", &field);)
        load_line(field.value);
    script.followed = true;
}

static const line *line_for(line_kind kind, int rank, int number) {
    return mv_map_get(&script.lines[kind], mv_pair_key(rank, number));
}

bool mv_script_is_followed(void) {
    return script.followed && script.left.first;
}

bool mv_script_was_given_up(void) {
    return script.given_up;
}

bool mv_script_says_unbuffered(const mv_act *act) {
    return line_for(UNBUFFERED, act->rank, act->number) != NULL;
}

/* A loop that polls comes to the same call again and again, under ever higher numbers. */
bool mv_script_says_whole(int rank, int number) {
    const line *first = line_for(WHOLE, rank, 0);
    return first && number >= first->number && !script.given_up;
}

bool mv_script_decides_call(int rank, int number) {
    return mv_script_is_followed() && (line_for(WAIT, rank, number) || line_for(PROBE, rank, number));
}

bool mv_script_says_miss(int rank, int number) {
    const line *limit = line_for(POLLS, rank, 0);
    return limit && number < limit->number && !script.given_up && !mv_script_decides_call(rank, number);
}

static bool is_to_be_cancelled(const mv_act *act) {
    const line *cancel = line_for(CANCEL, act->rank, act->number);
    return cancel && cancel->values.items[0];
}

bool mv_script_decides_match(const mv_act *receive, const mv_act *send) {
    return mv_script_is_followed() && (is_to_be_cancelled(receive) || is_to_be_cancelled(send));
}

static mv_act *act_named(int rank, int number) {
    for (; script.acts_known < mv_run.acts.count; script.acts_known++) {
        mv_act *act = mv_run.acts.items[script.acts_known];
        mv_map_put(&script.acts, mv_pair_key(act->rank, act->number), act);
    }
    return mv_map_get(&script.acts, mv_pair_key(rank, number));
}

static mv_act *message_named(const line *next, const mv_mailbox *mailbox) {
    mv_act *send = act_named(next->values.items[0], next->values.items[1]);
    return send && send->kind == MV_SENDING && send->mailbox == mailbox ? send : NULL;
}

static bool carry_out_receive(const line *next) {
    mv_act *receive = act_named(next->rank, next->number);
    mv_act *send = receive && receive->kind == MV_RECEIVING && receive->resolved == MV_NEVER
                       ? message_named(next, receive->mailbox)
                       : NULL;
    if (!send || mv_offer_to_receive(receive, send->envelope.source) != send)
        return false;
    mv_take_message(receive, send);
    return true;
}

static bool prepare_answer(const line *next, mv_question *question) {
    if ((next->kind == PROBE) != (question->rule == MV_PROBE))
        return false;
    if (next->kind == PROBE) {
        question->found = message_named(next, question->mailbox);
        return question->found && mv_offer_to_probe(question, question->found->envelope.source) == question->found;
    }
    int failed = 0;
    for (int i = 0; i < next->values.count; i++) {
        int index = next->values.items[i];
        if (index >= question->count || (i > 0 && index <= next->values.items[i - 1]) ||
            !mv_entry_is_ready(&question->entries[index]))
            return false;
        failed += mv_entry_has_failed(&question->entries[index]);
    }
    if (!mv_rule_allows(question->rule, question->count, next->values.count, failed))
        return false;
    for (int i = 0; i < next->values.count; i++)
        question->entries[next->values.items[i]].chosen = true;
    return true;
}

static bool carry_out(const line *next) {
    if (next->kind == RECEIVE)
        return carry_out_receive(next);
    mv_turn *turn = mv_run.threads[next->rank].turn;
    if (!turn || (next->kind == CANCEL) != (turn->kind == MV_CANCELLING))
        return false;
    if (next->kind == CANCEL) {
        if (turn->cancelled->number != next->number || (turn->cancelled->resolved == MV_NEVER) != next->values.items[0])
            return false;
        mv_make_runnable(turn->rank);
        return true;
    }
    if (turn->number != next->number || !prepare_answer(next, turn->questions[0]))
        return false;
    mv_end_turn(turn, 0);
    return true;
}

bool mv_script_step(void) {
    MV_LIST_EACH (link, &script.left) {
        if (carry_out(MV_CONTAINER(link, line, in_order))) {
            mv_list_remove(&script.left, link);
            return true;
        }
    }
    script.given_up |= script.left.first != NULL;
    script.left = (mv_list){0};
    return false;
}
