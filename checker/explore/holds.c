#include "checker/explore/holds.h"

#include "checker/settings.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "mpi_model/call.h"

#include <string.h>

enum {
    MOST_ROUNDS = 64,
    MOST_ROUNDS_WITH_CLOCK = 2048, /* in which a loop of a few polls sees hours pass */
    ODDS_OF_NO_BUFFERING = 8,
};

typedef enum hold_kind { MESSAGE, COMPLETION, SLEEP } hold_kind;

typedef struct hold {
    hold_kind kind;
    mv_op_record *op;
    mv_call_record *call; /* that is asleep, if no receive is */
    int rounds, most_rounds;
} hold;

static struct {
    bool are_choices;
    mv_decision buffering;
    MV_ARRAY(hold) active;
    mv_map nodes[SLEEP]; /* 1 + the node, by the event at which the operation was posted */
} holds;

void mv_holds_begin(void) {
    holds = (typeof(holds)){.buffering = {0, MV_NO_NODE}};
    if (!mv_the_strategy->deviates)
        return;
    /* What may fail is held back by inject/faults.h. */
    holds.are_choices = !mv_settings.failed_ranks && !mv_settings.failed_transfers && !mv_search->at->revokes;
    if (mv_settings.buffering == MV_BUFFER_ANY)
        holds.buffering = mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, .odds = ODDS_OF_NO_BUFFERING});
}

bool mv_holds_forbid_buffering(void) {
    return holds.buffering.branch != 0;
}

static void choose(hold_kind kind, mv_op_record *op) {
    mv_decision made = mv_choose((mv_choice){MV_CHOICE_HOLD, MOST_ROUNDS, .signature = mv_run.shape, op->rank});
    if (made.node != MV_NO_NODE)
        mv_map_put(&holds.nodes[kind], (uint64_t)op->posted, (void *)(intptr_t)(made.node + 1));
    if (!made.branch)
        return;
    MV_PUSH(holds.active, (hold){kind, op, .most_rounds = MOST_ROUNDS + 1 - made.branch});
    op->mentions++;
    op->operation->holds += kind == COMPLETION;
}

void mv_choose_holds(mv_op_record *op) {
    if (!holds.are_choices || op->purpose || (op->mailbox && op->mailbox->inbox->lane != MV_LANE_USER))
        return;
    if (op->kind == MV_SENDING)
        choose(MESSAGE, op);
    if (!op->blocking && (op->kind != MV_SENDING || op->mode != MV_BUFFERED))
        choose(COMPLETION, op);
}

void mv_holds_note_sleeper(mv_op_record *receive, mv_call_record *call) {
    if (receive || call)
        MV_PUSH(holds.active, (hold){SLEEP, receive, call, .most_rounds = MOST_ROUNDS});
}

static void make_branch(hold_kind kind, const mv_op_record *op) {
    if (op && holds.nodes[kind].count > 0)
        mv_add_backtrack_points((int)(intptr_t)mv_map_get(&holds.nodes[kind], (uint64_t)op->posted) - 1, 1);
}

static hold *hold_of(hold_kind kind, const mv_op_record *op) {
    for (int i = 0; i < holds.active.count; i++)
        if (holds.active.items[i].kind == kind && holds.active.items[i].op == op)
            return &holds.active.items[i];
    return NULL;
}

/* A receive that names its source has no other message to take, so it matches at once and completes late. */
void mv_holds_note_match(mv_op_record *receive) {
    hold *late = hold_of(MESSAGE, receive->partner);
    if (receive->is_choice)
        make_branch(MESSAGE, receive->partner);
    if (!late || hold_of(COMPLETION, receive))
        return;
    late->kind = COMPLETION;
    late->op = receive;
    receive->mentions++;
    receive->operation->holds++;
}

/* Where all requests are needed, it is all one which of them is late. */
void mv_holds_note_answer(const mv_wait_record *answer, bool is_poll) {
    bool picks = answer->count > 1 && (answer->rule == MV_ONE || answer->rule == MV_SOME);
    if (is_poll)
        mv_add_backtrack_points(holds.buffering.node, 1);
    if (answer->found && (is_poll || answer->pattern.source == MPI_ANY_SOURCE))
        make_branch(MESSAGE, answer->found);
    for (int i = 0; i < answer->count && (picks || (is_poll && i == 0)); i++)
        if (answer->entries[i].chosen)
            make_branch(COMPLETION, answer->entries[i].op);
}

bool mv_is_held_back(const mv_op_record *send) {
    return hold_of(MESSAGE, send) != NULL;
}

void mv_drop_held_back(mv_offers *offers) {
    int kept = 0;
    if (holds.active.count == 0)
        return;
    for (int i = 0; i < offers->count; i++)
        if (!mv_is_held_back(offers->items[i]))
            offers->items[kept++] = offers->items[i];
    offers->count = kept;
}

static bool is_over(const hold *each) {
    return each->call ? each->call->returned != MV_NEVER : each->kind != COMPLETION && each->op->resolved != MV_NEVER;
}

static bool bites(const hold *each) {
    return !is_over(each) && (each->kind != COMPLETION || each->op->operation->holds == 1);
}

static void wake(mv_call_record *call) {
    call->is_asleep = false;
    for (int i = 0; i < call->wait_count; i++) {
        call->waits[i]->sleep_set = NULL;
        for (int k = 0; k < call->waits[i]->count; k++)
            call->waits[i]->entries[k].is_asleep = false;
    }
}

static void end_hold(int index) {
    hold ended = holds.active.items[index];
    memmove(holds.active.items + index, holds.active.items + index + 1,
            (size_t)(--holds.active.count - index) * sizeof ended);
    if (is_over(&ended) || ended.kind == MESSAGE)
        return;
    if (ended.kind == COMPLETION) {
        mv_operation_release(ended.op->operation);
    } else if (ended.call) {
        wake(ended.call);
    } else {
        ended.op->sleep_set = NULL;
        mv_inbox_settle(ended.op->mailbox->inbox);
    }
}

/* A schedule has no line for a hold, so none may outlast a call that looks at its request without waiting for it. */
void mv_holds_at_call(void) {
    mv_function function = mv_self->call->origin.function;
    if (function != MV_FN_CANCEL && function != MV_FN_REQUEST_FREE && function != MV_FN_FINALIZE)
        return;
    for (int i = holds.active.count - 1; i >= 0; i--)
        if (holds.active.items[i].kind == COMPLETION && holds.active.items[i].op->rank == mv_self->id)
            end_hold(i);
}

static bool may_last_longer(const hold *each) {
    return each->kind != SLEEP && each->most_rounds == MOST_ROUNDS && each->rounds <= MOST_ROUNDS_WITH_CLOCK;
}

static int rank_kept_waiting(const hold *each) {
    return each->kind == MESSAGE ? each->op->mailbox->inbox->owner->id : each->op->rank;
}

bool mv_holds_take_round(bool (*try_longer)(int rank)) {
    bool has_happened = false;
    for (int i = holds.active.count - 1; i >= 0; i--) {
        hold *each = &holds.active.items[i];
        each->rounds += bites(each);
        if (is_over(each)) {
            end_hold(i);
        } else if (each->rounds > each->most_rounds) {
            if (!may_last_longer(each) || !try_longer(rank_kept_waiting(each)))
                end_hold(i);
            has_happened = true;
        }
    }
    return has_happened;
}

bool mv_end_one_hold(void) {
    for (int i = 0; i < holds.active.count; i++) {
        if (is_over(&holds.active.items[i])) {
            end_hold(i--);
        } else if (holds.active.items[i].kind != SLEEP && bites(&holds.active.items[i])) {
            end_hold(i);
            return true;
        }
    }
    return false;
}
