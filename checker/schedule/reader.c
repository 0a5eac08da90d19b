/* Follows the schedule of a replay. */
#include "checker/explore/choices.h"
#include "checker/inject/faults.h"
#include "checker/strategy/path.h"
#include "checker/schedule/schedule.h"
#include "runtime/job.h"
#include "wire/choices.h"

#include <stdlib.h>
#include <string.h>

typedef struct line {
    mv_line_kind kind;
    int rank, number;
    MV_ARRAY(int) values;
    mv_link in_order;
} line;

static struct {
    mv_map lines[MV_LINE_KINDS]; /* by rank and number; for those of which a rank has one, by rank */
    mv_list left;                /* the lines that a standstill has yet to carry out */
    mv_map acts;
    int acts_known;
    bool followed, given_up;
} script;

/* The launcher has checked the form of each line. */
static void load_line(const char *text) {
    line *loaded = MV_NEW(line);
    char *rest;
    loaded->kind = mv_line_kind_of(text);
    loaded->rank = (int)strtol(text + strcspn(text, " "), &rest, 10);
    loaded->number = (int)strtol(rest, &rest, 10);
    while (*rest)
        MV_PUSH(loaded->values, (int)strtol(rest, &rest, 10));
    bool by_rank = loaded->kind == MV_LINE_POLLS || loaded->kind == MV_LINE_WHOLE || loaded->kind == MV_LINE_DIE;
    mv_map_put(&script.lines[loaded->kind], mv_pair_key(loaded->rank, by_rank ? 0 : loaded->number), loaded);
    if (loaded->kind < MV_LINE_WHOLE)
        mv_list_append(&script.left, &loaded->in_order);
}

void mv_script_load(void) {
    for (mv_field field = {0}; mv_job_next("choice", &field);)
        load_line(field.value);
    script.followed = true;
}

static const line *line_for(mv_line_kind kind, int rank, int number) {
    return mv_map_get(&script.lines[kind], mv_pair_key(rank, number));
}

bool mv_script_is_followed(void) {
    return script.followed && script.left.first;
}

bool mv_script_was_given_up(void) {
    return script.given_up;
}

bool mv_script_says_unbuffered(const mv_act *act) {
    return line_for(MV_LINE_UNBUFFERED, act->rank, act->number) != NULL;
}

/* A loop that polls comes to the same call again and again, under ever higher numbers. */
bool mv_script_says_whole(int rank, int number) {
    const line *first = line_for(MV_LINE_WHOLE, rank, 0);
    return first && number >= first->number && !script.given_up;
}

bool mv_script_decides_call(int rank, int number) {
    return mv_script_is_followed() && (line_for(MV_LINE_WAIT, rank, number) || line_for(MV_LINE_PROBE, rank, number) ||
                                       line_for(MV_LINE_NOTICE, rank, number));
}

bool mv_script_says_miss(int rank, int number) {
    const line *limit = line_for(MV_LINE_POLLS, rank, 0);
    return limit && number < limit->number && !script.given_up && !mv_script_decides_call(rank, number);
}

bool mv_script_says_abandoned(const mv_act *act) {
    return !script.given_up && line_for(MV_LINE_ABANDON, act->rank, act->number);
}

bool mv_script_says_spoilt(const mv_act *send, bool *with_send) {
    const line *spoil = line_for(MV_LINE_SPOIL, send->rank, send->number);
    *with_send = spoil && spoil->values.items[0];
    return spoil != NULL;
}

bool mv_script_has_victim(int rank) {
    return script.lines[MV_LINE_DIE].count <= MV_MOST_VICTIMS && line_for(MV_LINE_DIE, rank, 0);
}

bool mv_script_says_die(int rank) {
    const line *death = line_for(MV_LINE_DIE, rank, 0);
    const mv_thread *thread = &mv_run.threads[rank];
    return thread->turns >= death->number && thread->acts >= death->values.items[0] &&
           thread->deeds >= death->values.items[1];
}

bool mv_script_says_other(int rank) {
    return line_for(MV_LINE_OTHER, rank, mv_run.threads[rank].turns) != NULL;
}

bool mv_script_says_delay(int rank) {
    return line_for(MV_LINE_DELAY, rank, mv_run.threads[rank].acts) != NULL;
}

static bool is_to_be_cancelled(const mv_act *act) {
    const line *cancel = line_for(MV_LINE_CANCEL, act->rank, act->number);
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

static bool carry_out_grant(const line *next) {
    mv_act *asking = act_named(next->rank, next->number);
    mv_act *offer = asking && mv_act_is_for_token(asking) ? asking->mailbox->last_receive : NULL;
    if (!offer || offer->resolved != MV_NEVER || mv_offer_to_receive(offer, asking->envelope.source) != asking)
        return false;
    mv_take_message(offer, asking);
    return true;
}

static bool carry_out_abandon(const line *next) {
    mv_act *act = act_named(next->rank, next->number);
    int fault = next->values.items[0] - 1;
    if (!act || act->done != MV_NEVER || !(mv_threats_to_act(NULL, act) & mv_threat_of(fault)))
        return false;
    mv_abandon(act, fault);
    return true;
}

static bool prepare_probe(const line *next, mv_question *probe) {
    if (next->kind == MV_LINE_NOTICE) {
        probe->fault = next->values.items[0] - 1;
        return mv_threats_now(next->rank, &probe->exposure) & mv_threat_of(probe->fault);
    }
    mv_act *send = message_named(next, probe->mailbox);
    probe->found = send && mv_offer_to_probe(probe, send->envelope.source) == send ? send : NULL;
    return probe->found != NULL;
}

static bool prepare_interruptions(const line *listed, mv_question *question) {
    for (int i = 0; listed && i < listed->values.count; i++) {
        mv_entry *entry =
            listed->values.items[i] < question->count ? &question->entries[listed->values.items[i]] : NULL;
        mv_threats deaths = entry ? mv_interruptions_of(NULL, entry) : 0;
        if (!deaths)
            return false;
        entry->interrupted = true;
        entry->fault = mv_fault_of(deaths);
    }
    return true;
}

static bool prepare_answer(const line *next, mv_question *question) {
    if ((next->kind == MV_LINE_WAIT) == (question->rule == MV_PROBE))
        return false;
    if (question->rule == MV_PROBE)
        return prepare_probe(next, question);
    int failed = 0;
    if (!prepare_interruptions(line_for(MV_LINE_INTERRUPT, next->rank, next->number), question))
        return false;
    for (int i = 0; i < next->values.count; i++) {
        int index = next->values.items[i];
        if (index >= question->count || (i > 0 && index <= next->values.items[i - 1]) ||
            !mv_entry_is_ready(&question->entries[index]))
            return false;
        failed += mv_entry_ends_early(question, &question->entries[index]);
    }
    if (!mv_rule_allows(question->rule, question->count, next->values.count, failed))
        return false;
    for (int i = 0; i < next->values.count; i++)
        question->entries[next->values.items[i]].chosen = true;
    return true;
}

static bool carry_out(const line *next) {
    if (next->kind == MV_LINE_RECEIVE)
        return carry_out_receive(next);
    if (next->kind == MV_LINE_GRANT)
        return carry_out_grant(next);
    if (next->kind == MV_LINE_ABANDON)
        return carry_out_abandon(next);
    mv_turn *turn = mv_run.threads[next->rank].turn;
    if (!turn || (next->kind == MV_LINE_CANCEL) != (turn->kind == MV_CANCELLING))
        return false;
    if (next->kind == MV_LINE_CANCEL) {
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
    return false;
}

void mv_script_give_up(void) {
    script.given_up |= script.left.first != NULL;
    script.left = (mv_list){0};
}
