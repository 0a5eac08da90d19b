#include "checker/merging/prospects.h"

#include "checker/explore/backtrack.h"
#include "checker/explore/choices.h"
#include "checker/local/attempt.h"
#include "checker/merging/in_flight.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"

enum { MOST_PROSPECTS = 256, NO_SENDER = -1 };

typedef MV_ARRAY(int) event_list;

static bool is_like(const mv_prospect *known, const mv_prospect *wanted) {
    return known->subject == wanted->subject && known->rank == wanted->rank && known->sender == wanted->sender &&
           mv_pattern_fits(wanted->envelope, known->envelope);
}

/* Whether there is one like that which follows none of these. */
static bool has(const mv_prospects *prospects, const mv_prospect *wanted, mv_front_set excluded) {
    for (int i = 0; i < prospects->known.count; i++)
        if (is_like(&prospects->known.items[i], wanted) && !(prospects->known.items[i].follows & excluded))
            return true;
    return prospects->are_any;
}

static void add_once(event_list *events, int event) {
    if (mv_past_holds(event))
        return;
    mv_past_add(event, event);
    MV_PUSH(*events, event);
}

/* Puts their causes in the place of the events that come after the state. How the earlier ones hang together is no part
 * of it. */
static mv_front_set trace_back(event_list *events, const mv_standstill *state) {
    mv_front_set follows = 0;
    for (int i = 0; i < events->count;) {
        int event = events->items[i];
        if (event < state->events) {
            for (int k = 0; k < state->front_length; k++)
                follows |= (mv_front_set)(state->front[k] == event) << k;
            i++;
            continue;
        }
        events->items[i] = events->items[--events->count];
        for (int k = 0; k < mv_events.events.items[event].cause_count; k++)
            add_once(events, mv_causes_of(event)[k]);
    }
    return follows;
}

/* It follows these events, and concerns the states after the event `since`. */
static void add(const mv_standstills *path, mv_prospect prospect, const int *after, int count, int since) {
    event_list events = {0};
    mv_past_begin();
    for (int i = 0; i < count; i++)
        add_once(&events, after[i]);
    for (int i = path->count - 1; i >= 0 && path->items[i]->events > since; i--) {
        mv_prospects *prospects = &path->items[i]->future.prospects;
        prospect.follows = trace_back(&events, path->items[i]);
        if (!(path->items[i]->ranks[prospect.rank].choices & ~prospect.follows))
            break;
        if (has(prospects, &prospect, ~prospect.follows))
            continue;
        MV_IN_ATTEMPTS_HEAP;
        MV_PUSH(prospects->known, prospect);
        prospects->are_any = prospects->known.count == MOST_PROSPECTS;
    }
    mv_free(events.items);
}

static mv_prospect completion_of(const mv_op_record *op) {
    return (mv_prospect){.subject = mv_label_of(op)->content, .rank = op->rank, .sender = NO_SENDER};
}

static mv_prospect message_for(const mv_mailbox *mailbox, mv_envelope envelope, int sender) {
    return (mv_prospect){.subject = mv_name_of_inbox(mailbox->inbox), envelope, mailbox->inbox->owner->id, sender};
}

void mv_note_prospects(const mv_standstills *path) {
    int first = path->count > 0 ? path->items[path->count - 1]->events : mv_events.events.count;
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        const mv_sends *ops = mv_operations_in_flight(rank);
        for (int i = 0; i < ops->count; i++) {
            const mv_op_record *op = ops->items[i];
            if (op->kind == MV_SENDING && op->posted >= first)
                add(path, message_for(op->mailbox, op->envelope, rank), &op->posted, 1, MV_NEVER);
            if (op->done >= first && !op->blocking)
                add(path, completion_of(op), &op->done, 1, op->posted);
        }
    }
}

void mv_note_front(mv_standstill *now) {
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        now->front[now->front_length++] = mv_run.threads[rank].last;
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        const mv_sends *ops = mv_operations_in_flight(rank);
        now->ranks[rank].choices = (mv_front_set)1 << rank;
        for (int i = 0; i < ops->count; i++) {
            const mv_op_record *op = ops->items[i];
            bool is_unseen = op->is_choice && op->done != MV_NEVER && op->observed == MV_NEVER;
            if (now->front_length + 2 > MV_LONGEST_FRONT) {
                now->future.prospects.are_any |= is_unseen;
                now->ranks[rank].choices |= is_unseen ? ~(mv_front_set)0 : 0;
                continue;
            }
            now->front[now->front_length++] = op->posted;
            now->ranks[rank].choices |= (mv_front_set)is_unseen << now->front_length;
            now->front[now->front_length++] = op->done;
        }
    }
}

static int start_of_earliest(const mv_prospect *completion) {
    const mv_sends *ops = mv_operations_in_flight(completion->rank);
    for (int i = 0; i < ops->count; i++)
        if (ops->items[i]->done == MV_NEVER && mv_label_of(ops->items[i])->content == completion->subject)
            return ops->items[i]->posted;
    return mv_events.events.count;
}

void mv_pass_on_prospects(const mv_standstills *path, const mv_standstill *now, const mv_prospects *ahead) {
    for (int i = 0; ahead->are_any && i < path->count; i++)
        path->items[i]->future.prospects.are_any = true;
    for (const mv_prospect *each = ahead->known.items; each < ahead->known.items + ahead->known.count; each++) {
        int after[MV_LONGEST_FRONT], count = 0;
        for (int k = 0; k < now->front_length; k++)
            if (each->follows >> k & 1)
                after[count++] = now->front[k];
        add(path, *each, after, count, each->sender == NO_SENDER ? start_of_earliest(each) : MV_NEVER);
    }
}

/* Whether a choice will get a backtrack point. One that is not needed only costs executions. */
typedef enum outlook { CLOSED, UNKNOWN, LIKELY } outlook;

typedef struct question {
    const mv_standstill *now; /* NULL if anything may be ahead */
    const mv_prospects *ahead;
    mv_causal_futures futures;
    int root;               /* the choice's index there */
    mv_front_set following; /* what follows the choice */
} question;

static bool follows_choice(question *asked, int rank) {
    return mv_causal_futures_hold(&asked->futures, asked->root, mv_run.threads[rank].last);
}

/* Then its later messages stand behind that one. */
static bool has_been_offered(const mv_sleep_set *asleep, int sender) {
    for (int i = 0; asleep && i < asleep->of_senders.count; i++)
        if (asleep->of_senders.items[i]->rank == sender)
            return true;
    return false;
}

/* Its match may clear the way for another message. */
static bool has_open_receive_before(const mv_asker *who) {
    const mv_sends *ops = mv_operations_in_flight(who->mailbox->inbox->owner->id);
    for (int i = 0; i < ops->count && ops->items[i]->number < who->ops_before; i++)
        if (ops->items[i]->kind == MV_RECEIVING && ops->items[i]->mailbox == who->mailbox &&
            ops->items[i]->resolved == MV_NEVER)
            return true;
    return false;
}

static outlook outlook_for_messages(question *asked, mv_asker who, const mv_sleep_set *asleep) {
    for (int sender = 0; sender < mv_world.setup.size; sender++) {
        mv_prospect message = message_for(who.mailbox, who.pattern, sender);
        if (!mv_run.threads[sender].ended && !has_been_offered(asleep, sender) && !follows_choice(asked, sender) &&
            has(asked->ahead, &message, asked->following))
            return asked->ahead->are_any ? UNKNOWN : LIKELY;
    }
    return has_open_receive_before(&who) ? UNKNOWN : CLOSED;
}

static outlook outlook_for_requests(question *asked, const mv_wait_record *wait) {
    bool needs_all = wait->rule == MV_ALL || wait->rule == MV_ALL_OR_FAILURE, has_more = false;
    for (const mv_entry *entry = wait->entries; entry < wait->entries + wait->count; entry++) {
        if (!entry->op)
            continue;
        mv_prospect completion = completion_of(entry->op);
        bool is_done = entry->op->done != MV_NEVER;
        bool can_be_done = is_done ? !mv_causal_futures_hold(&asked->futures, asked->root, entry->op->done)
                                   : entry->op->blocking || has(asked->ahead, &completion, asked->following);
        if (needs_all && !can_be_done)
            return CLOSED;
        has_more |= can_be_done && !is_done;
    }
    return !has_more ? CLOSED : asked->ahead->are_any ? UNKNOWN : LIKELY;
}

static outlook outlook_for(question *asked, const mv_open_choice *choice) {
    outlook best = CLOSED;
    if (mv_search->at->nodes[choice->node].backtracks || (choice->call && choice->call->in_cycle))
        return CLOSED;
    asked->following = 0;
    for (int k = 0; asked->ahead->known.count > 0 && k < asked->now->front_length; k++)
        if (mv_causal_futures_hold(&asked->futures, asked->root, asked->now->front[k]))
            asked->following |= (mv_front_set)1 << k;
    if (!choice->call)
        return outlook_for_messages(asked, mv_asker_of_receive(choice->receive), choice->receive->sleep_set);
    for (int i = 0; i < choice->call->wait_count; i++) {
        const mv_wait_record *wait = choice->call->waits[i];
        outlook one = wait->rule == MV_PROBE ? outlook_for_messages(asked, mv_asker_of_probe(wait), wait->sleep_set)
                                             : outlook_for_requests(asked, wait);
        best = MV_MAX(best, one);
    }
    return best;
}

/* Returns how many are in doubt. With `drops`, only those stay on the list. */
static int close_choices(question asked, bool drops) {
    mv_find_backtrack_points();
    mv_open_choice *choices = mv_choices.on_path.items;
    int open = 0;
    for (int first = 0; first < mv_choices.on_path.count; first += asked.futures.root_count) {
        mv_begin_futures_of_choices(&asked.futures, first);
        for (asked.root = 0; asked.root < asked.futures.root_count; asked.root++) {
            const mv_open_choice *choice = &choices[first + asked.root];
            outlook found = outlook_for(&asked, choice);
            mv_add_backtrack_points(choice->node, found == LIKELY);
            if (found == UNKNOWN && drops)
                choices[open] = *choice;
            open += found == UNKNOWN;
        }
    }
    return open;
}

bool mv_close_choices(const mv_standstill *now, const mv_prospects *ahead) {
    return close_choices((question){.now = now, .ahead = ahead}, false) == 0;
}

void mv_drop_closed_choices(void) {
    static const mv_prospects anything = {.are_any = true};
    mv_choices.on_path.count = close_choices((question){.ahead = &anything}, true);
}
