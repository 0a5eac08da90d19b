/* Follows the schedule of a replay. */
#include "checker/explore/choices.h"
#include "checker/inject/faults.h"
#include "checker/schedule/schedule.h"
#include "checker/state.h"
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
    mv_map ops;
    int ops_known;
    bool followed, given_up;
} schedule;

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
    mv_map_put(&schedule.lines[loaded->kind], mv_pair_key(loaded->rank, by_rank ? 0 : loaded->number), loaded);
    if (loaded->kind < MV_LINE_WHOLE)
        mv_list_append(&schedule.left, &loaded->in_order);
}

void mv_schedule_load(void) {
    for (mv_field field = {0}; mv_job_next("choice", &field);)
        load_line(field.value);
    schedule.followed = true;
}

static const line *line_for(mv_line_kind kind, int rank, int number) {
    return mv_map_get(&schedule.lines[kind], mv_pair_key(rank, number));
}

bool mv_schedule_is_followed(void) {
    return schedule.followed && schedule.left.first;
}

bool mv_schedule_was_given_up(void) {
    return schedule.given_up;
}

bool mv_schedule_says_unbuffered(const mv_op_record *op) {
    return line_for(MV_LINE_UNBUFFERED, op->rank, op->number) != NULL;
}

/* A loop that polls comes to the same call again and again, under ever higher numbers. */
bool mv_schedule_says_whole(int rank, int number) {
    const line *first = line_for(MV_LINE_WHOLE, rank, 0);
    return first && number >= first->number && !schedule.given_up;
}

bool mv_schedule_decides_call(int rank, int number) {
    return mv_schedule_is_followed() &&
           (line_for(MV_LINE_WAIT, rank, number) || line_for(MV_LINE_PROBE, rank, number) ||
            line_for(MV_LINE_NOTICE, rank, number));
}

bool mv_schedule_says_miss(int rank, int number) {
    const line *limit = line_for(MV_LINE_POLLS, rank, 0);
    return limit && number < limit->number && !schedule.given_up && !mv_schedule_decides_call(rank, number);
}

bool mv_schedule_says_abandoned(const mv_op_record *op) {
    return !schedule.given_up && line_for(MV_LINE_ABANDON, op->rank, op->number);
}

bool mv_schedule_says_transfer_fails(const mv_op_record *send, bool *with_send) {
    const line *failure = line_for(MV_LINE_TRANSFER, send->rank, send->number);
    *with_send = failure && failure->values.items[0];
    return failure != NULL;
}

bool mv_schedule_has_victim(int rank) {
    return schedule.lines[MV_LINE_DIE].count <= MV_MOST_VICTIMS && line_for(MV_LINE_DIE, rank, 0);
}

bool mv_schedule_says_die(int rank) {
    const line *death = line_for(MV_LINE_DIE, rank, 0);
    const mv_thread *thread = &mv_run.threads[rank];
    return thread->calls >= death->number && thread->ops >= death->values.items[0] &&
           thread->deeds >= death->values.items[1];
}

bool mv_schedule_says_other(int rank) {
    return line_for(MV_LINE_OTHER, rank, mv_run.threads[rank].calls) != NULL;
}

bool mv_schedule_says_delay(int rank) {
    return line_for(MV_LINE_DELAY, rank, mv_run.threads[rank].ops) != NULL;
}

static bool is_to_be_cancelled(const mv_op_record *op) {
    const line *cancel = line_for(MV_LINE_CANCEL, op->rank, op->number);
    return cancel && cancel->values.items[0];
}

bool mv_schedule_decides_match(const mv_op_record *receive, const mv_op_record *send) {
    return mv_schedule_is_followed() && (is_to_be_cancelled(receive) || is_to_be_cancelled(send));
}

static mv_op_record *op_named(int rank, int number) {
    for (; schedule.ops_known < mv_run.ops.count; schedule.ops_known++) {
        mv_op_record *op = mv_run.ops.items[schedule.ops_known];
        mv_map_put(&schedule.ops, mv_pair_key(op->rank, op->number), op);
    }
    return mv_map_get(&schedule.ops, mv_pair_key(rank, number));
}

static mv_op_record *message_named(const line *next, const mv_mailbox *mailbox) {
    mv_op_record *send = op_named(next->values.items[0], next->values.items[1]);
    return send && send->kind == MV_SENDING && send->mailbox == mailbox ? send : NULL;
}

static bool carry_out_receive(const line *next) {
    mv_op_record *receive = op_named(next->rank, next->number);
    mv_op_record *send = receive && receive->kind == MV_RECEIVING && receive->resolved == MV_NEVER
                             ? message_named(next, receive->mailbox)
                             : NULL;
    if (!send || mv_offer_to_receive(receive, send->envelope.source) != send)
        return false;
    mv_take_message(receive, send);
    return true;
}

static bool carry_out_grant(const line *next) {
    mv_op_record *asking = op_named(next->rank, next->number);
    mv_op_record *offer = asking && mv_op_is_for_token(asking) ? asking->mailbox->last_receive : NULL;
    if (!offer || offer->resolved != MV_NEVER || mv_offer_to_receive(offer, asking->envelope.source) != asking)
        return false;
    mv_take_message(offer, asking);
    return true;
}

static bool carry_out_abandon(const line *next) {
    mv_op_record *op = op_named(next->rank, next->number);
    int fault = next->values.items[0] - 1;
    if (!op || op->done != MV_NEVER || !(mv_threats_to_op(NULL, op) & mv_threat_of(fault)))
        return false;
    mv_abandon(op, fault);
    return true;
}

static bool prepare_probe(const line *next, mv_wait_record *probe) {
    if (next->kind == MV_LINE_NOTICE) {
        probe->fault = next->values.items[0] - 1;
        return mv_threats_now(next->rank, &probe->exposure) & mv_threat_of(probe->fault);
    }
    mv_op_record *send = message_named(next, probe->mailbox);
    probe->found = send && mv_offer_to_probe(probe, send->envelope.source) == send ? send : NULL;
    return probe->found != NULL;
}

static bool prepare_interruptions(const line *listed, mv_wait_record *wait) {
    for (int i = 0; listed && i < listed->values.count; i++) {
        mv_entry *entry = listed->values.items[i] < wait->count ? &wait->entries[listed->values.items[i]] : NULL;
        mv_threats deaths = entry ? mv_interruptions_of(NULL, entry) : 0;
        if (!deaths)
            return false;
        entry->interrupted = true;
        entry->fault = mv_fault_of(deaths);
    }
    return true;
}

static bool prepare_answer(const line *next, mv_wait_record *wait) {
    if ((next->kind == MV_LINE_WAIT) == (wait->rule == MV_PROBE))
        return false;
    if (wait->rule == MV_PROBE)
        return prepare_probe(next, wait);
    int failed = 0;
    if (!prepare_interruptions(line_for(MV_LINE_INTERRUPT, next->rank, next->number), wait))
        return false;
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

static bool carry_out(const line *next) {
    if (next->kind == MV_LINE_RECEIVE)
        return carry_out_receive(next);
    if (next->kind == MV_LINE_GRANT)
        return carry_out_grant(next);
    if (next->kind == MV_LINE_ABANDON)
        return carry_out_abandon(next);
    mv_call_record *call = mv_run.threads[next->rank].call;
    if (!call || (next->kind == MV_LINE_CANCEL) != (call->kind == MV_CANCELLING))
        return false;
    if (next->kind == MV_LINE_CANCEL) {
        if (call->cancelled->number != next->number || (call->cancelled->resolved == MV_NEVER) != next->values.items[0])
            return false;
        mv_make_runnable(call->rank);
        return true;
    }
    if (call->number != next->number || !prepare_answer(next, call->waits[0]))
        return false;
    mv_end_call(call, 0);
    return true;
}

bool mv_schedule_step(void) {
    MV_LIST_EACH (link, &schedule.left) {
        if (carry_out(MV_CONTAINER(link, line, in_order))) {
            mv_list_remove(&schedule.left, link);
            return true;
        }
    }
    return false;
}

void mv_schedule_give_up(void) {
    schedule.given_up |= schedule.left.first != NULL;
    schedule.left = (mv_list){0};
}
