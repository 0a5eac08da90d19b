#include "checker/graph/records.h"

#include "base/hash.h"
#include "mpi_model/call.h"
#include "mpi_model/failure.h"

mv_trace mv_run;

void mv_trace_begin(int ranks) {
    mv_events = (mv_graph){0};
    mv_run = (mv_trace){.threads = MV_NEW_ARRAY(mv_thread, ranks)};
    for (int rank = 0; rank < ranks; rank++)
        mv_run.threads[rank].first = mv_run.threads[rank].last = mv_event_new();
}

bool mv_run_has_failed(void) {
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        if (mv_run.threads[rank].failed)
            return true;
    return false;
}

int mv_trace_step(int rank) {
    mv_thread *thread = &mv_run.threads[rank];
    int event = mv_event_new();
    mv_events.events.items[event].time = thread->clock;
    mv_event_add_cause(thread->last);
    mv_events.events.items[thread->last].next_of_rank = event;
    return thread->last = event;
}

/* The record keeps the inbox, and its context, to the end of the execution. */
static mv_mailbox *mailbox_of(mv_inbox *inbox) {
    if (!inbox->note) {
        mv_mailbox *mailbox = inbox->note = MV_NEW(mv_mailbox);
        *mailbox = (mv_mailbox){.inbox = inbox, .sender_count = inbox->senders->size, .next = mv_run.mailboxes};
        mailbox->streams = MV_NEW_ARRAY(mv_stream, mailbox->sender_count);
        mv_run.mailboxes = mailbox;
        inbox->context->references++;
    }
    return inbox->note;
}

static mv_act *new_act(mv_operation *operation, uint64_t shape) {
    bool offers_token = operation->kind == MV_RECEIVING && operation->receive->inbox->lane == MV_LANE_TOKEN;
    mv_act *act = operation->note = MV_NEW(mv_act);
    act->kind = operation->kind;
    act->rank = offers_token ? mv_self->id : operation->rank->id;
    act->number = offers_token ? -1 : mv_run.threads[act->rank].acts++;
    act->order = offers_token ? mv_run.acts.count : act->number;
    act->purpose = operation->purpose;
    act->origin = *operation->origin;
    act->blocking = operation->blocking;
    act->operation = operation;
    act->posted = act->cause =
        offers_token && operation->receive->is_unprompted ? mv_event_new() : mv_trace_step(act->rank);
    act->resolved = act->matched = act->cancel_asked = act->done = act->observed = act->would_be_done = MV_NEVER;
    act->exposure = operation->exposure;
    act->spoil_node = act->hold_node = -1;
    /* The place within its page is the same wherever the program is loaded. */
    mv_run.shape = mv_hash_word(mv_hash_word(mv_run.shape, (uintptr_t)act->origin.site % 4096), shape);
    MV_PUSH(mv_run.acts, act);
    return act;
}

mv_act *mv_trace_send(mv_message *message) {
    uint64_t size_and_target = (uint64_t)message->bytes << 20 ^ (uint64_t)message->inbox->owner->id;
    mv_act *send = message->note =
        new_act(message->send, mv_hash_word(mv_pattern_key(message->envelope), size_and_target));
    send->mailbox = mailbox_of(message->inbox);
    send->envelope = message->envelope;
    send->mode = message->mode;
    send->message = message;
    mv_stream *stream = &send->mailbox->streams[send->envelope.source];
    send->previous = stream->last;
    *(stream->last ? &stream->last->next : &stream->first) = send;
    stream->last = send;
    return send;
}

mv_act *mv_trace_receive(mv_receive *receive) {
    mv_act *act = new_act(&receive->operation, mv_pattern_key(receive->pattern));
    mv_mailbox *mailbox = act->mailbox = mailbox_of(receive->inbox);
    act->envelope = receive->pattern;
    if (receive->message) /* a matched probe has done the matching */
        return act;
    act->previous = mv_map_get(&mailbox->last_of_pattern, mv_pattern_key(act->envelope));
    act->previous_receive = mailbox->last_receive;
    mailbox->last_receive = act;
    mv_map_put(&mailbox->last_of_pattern, mv_pattern_key(act->envelope), act);
    if (act->envelope.source == MPI_ANY_SOURCE)
        mv_list_append(&mv_run.undecided, &act->undecided);
    return act;
}

mv_act *mv_last_receive_before(const mv_mailbox *mailbox, mv_envelope pattern, int count) {
    mv_act *receive = mv_map_get(&mailbox->last_of_pattern, mv_pattern_key(pattern));
    while (receive && receive->order >= count)
        receive = receive->previous;
    return receive;
}

/* Receives with one pattern are matched in order, so the latest stands for those before it; one that was cancelled
 * stands only for itself. */
static void add_receives_in_the_way(mv_act *earlier) {
    for (; earlier; earlier = earlier->cancelled ? earlier->previous : NULL)
        mv_event_add_cause(earlier->resolved);
}

/* The newest event takes or sees `send`. That needed every earlier receive that fits the message, and every earlier
 * message that fits the pattern, to be out of the way. `receive` is NULL for a probe. */
static void add_clearing(mv_act *send, mv_envelope pattern, mv_act *receive, int acts_before) {
    mv_event_add_cause(send->posted);
    for (int pattern_class = 0; pattern_class < MV_PATTERN_CLASSES; pattern_class++) {
        mv_envelope fitting = mv_pattern_for(send->envelope, pattern_class);
        if (receive && mv_pattern_key(fitting) == mv_pattern_key(pattern))
            add_receives_in_the_way(receive->previous);
        else
            add_receives_in_the_way(mv_last_receive_before(send->mailbox, fitting, acts_before));
    }
    if (pattern.tag != MPI_ANY_TAG && !send->mailbox->has_cancelled_sends)
        return; /* an earlier message with this envelope was taken by one of those receives, or by this rank's probe */
    for (const mv_act *earlier = send->previous; earlier; earlier = earlier->previous) {
        if (!mv_pattern_fits(pattern, earlier->envelope))
            continue;
        mv_event_add_cause(earlier->resolved);
        if (earlier->clears_stream || (pattern.tag != MPI_ANY_TAG && !earlier->cancelled))
            break;
    }
}

static void resolve(mv_act *act, int event) {
    act->resolved = event;
    if (act->kind == MV_RECEIVING && act->envelope.source == MPI_ANY_SOURCE)
        mv_list_remove(&mv_run.undecided, &act->undecided);
}

void mv_trace_match(mv_act *receive, mv_act *send) {
    int event = mv_event_new();
    mv_event_add_cause(receive->posted);
    if (send->resolved == MV_NEVER) {
        add_clearing(send, receive->envelope, receive, receive->order);
        send->clears_stream = receive->envelope.tag == MPI_ANY_TAG;
        resolve(send, event);
    }
    resolve(receive, event);
    receive->partner = send;
    send->partner = receive;
    receive->matched = send->matched = receive->cause = send->cause = event;
}

const mv_act **mv_wildcard_matches(void) {
    const mv_act **taken_at = MV_NEW_ARRAY(const mv_act *, mv_events.events.count);
    for (int i = 0; i < mv_run.acts.count; i++) {
        const mv_act *act = mv_run.acts.items[i];
        if (act->kind == MV_RECEIVING && act->partner && act->envelope.source == MPI_ANY_SOURCE)
            taken_at[act->matched] = act;
    }
    return taken_at;
}

const mv_act **mv_abandonments(void) {
    const mv_act **abandoned_at = MV_NEW_ARRAY(const mv_act *, mv_events.events.count);
    for (int i = 0; i < mv_run.acts.count; i++)
        if (mv_run.acts.items[i]->abandoned)
            abandoned_at[mv_run.acts.items[i]->done] = mv_run.acts.items[i];
    return abandoned_at;
}

static void fill(mv_gathering *gathering) {
    gathering->filled = mv_event_new();
    for (int i = 0; i < gathering->members.count; i++)
        mv_event_add_cause(gathering->members.items[i]->posted);
    for (const mv_death *death = mv_run.deaths.items; death < mv_run.deaths.items + mv_run.deaths.count; death++) {
        bool is_missed = mv_context_has_process(gathering->context, death->rank);
        for (int i = 0; is_missed && i < gathering->members.count; i++)
            is_missed = gathering->members.items[i]->rank != death->rank;
        if (is_missed)
            mv_event_add_cause(death->event);
    }
}

mv_act *mv_trace_join(mv_operation *operation, mv_meeting *meeting) {
    mv_act *act = new_act(operation, meeting->position);
    if (!meeting->note) {
        meeting->note = mv_copy(&(mv_gathering){.context = meeting->context, .filled = MV_NEVER}, sizeof(mv_gathering));
        meeting->context->references++;
        MV_PUSH(mv_run.gatherings, meeting->note);
    }
    mv_gathering *gathering = act->gathering = meeting->note;
    MV_PUSH(gathering->members, act);
    if (mv_meeting_is_full(meeting))
        fill(gathering);
    return act;
}

void mv_trace_abandon(mv_act *act, int fault, int event_of_fault) {
    act->done = mv_event_new();
    mv_event_add_cause(act->posted);
    mv_event_add_cause(event_of_fault);
    act->abandoned = act->failed = true;
    act->fault = fault;
    if (act->kind != MV_RECEIVING || act->envelope.source != MPI_ANY_SOURCE)
        return;
    if (act->partner && fault != MV_REVOCATION) {
        mv_event_add_cause(act->matched); /* which has told it its peer */
    } else if (act->blocking && !act->partner) {
        resolve(act, act->done);
        act->cancelled = true;
    }
}

void mv_trace_done(mv_act *act) {
    bool is_recovery = act->exposure.peer == MV_NO_PEER;
    if (is_recovery && act->gathering->filled == MV_NEVER)
        fill(act->gathering);
    bool waits_for_all = is_recovery || (act->kind == MV_COLLECTIVE && act->unbuffered);
    int event = waits_for_all ? mv_event_join(act->cause, act->gathering->filled) : act->cause;
    if (act->whole && act->unbuffered)
        event = mv_event_join(event, act->whole->matched);
    if (act->abandoned) {
        act->would_be_done = event;
        return;
    }
    act->done = event;
    act->failed = act->operation->error != 0;
    act->operation = NULL;
}

mv_turn *mv_trace_turn(mv_turn_kind kind, int number) {
    mv_turn *turn = MV_NEW(mv_turn);
    turn->kind = kind;
    turn->number = number;
    turn->rank = mv_self->id;
    turn->before = mv_run.threads[turn->rank].last;
    turn->returned = MV_NEVER;
    turn->node = -1;
    turn->questions = &turn->only;
    return turn;
}

static void end_turn(mv_turn *turn) {
    turn->returned = mv_trace_step(turn->rank);
    mv_events.events.items[turn->returned].turn = turn;
    mv_run.threads[turn->rank].turn = NULL;
}

void mv_trace_cancel(mv_turn *turn) {
    mv_act *act = turn->cancelled;
    mv_run.threads[turn->rank].deeds++;
    end_turn(turn);
    if (act->resolved != MV_NEVER) { /* it fails because of the match */
        mv_event_add_cause(act->resolved);
        return;
    }
    resolve(act, turn->returned);
    act->cancelled = true;
    act->cause = turn->returned;
    act->mailbox->has_cancelled_sends |= act->kind == MV_SENDING;
}

static mv_question *new_question(const mv_wait *wait) {
    mv_question *question = mv_alloc(sizeof *question + (size_t)wait->count * sizeof(mv_entry));
    *question = (mv_question){.origin = mv_self->call->origin,
                              .rule = wait->rule,
                              .failure_obliges = wait->failure_obliges,
                              .count = wait->count,
                              .entries = (mv_entry *)(question + 1),
                              .mailbox = wait->inbox ? mailbox_of(wait->inbox) : NULL,
                              .pattern = wait->pattern,
                              .claims = wait->claims,
                              .exposure = wait->exposure,
                              .receives_before = mv_run.threads[mv_self->id].acts};
    for (int i = 0; i < wait->count; i++) {
        const mv_operation *operation = wait->operations[i];
        question->entries[i] = (mv_entry){.act = operation->note,
                                          .purpose = operation->purpose,
                                          .done_locally = mv_operation_done(operation),
                                          .failed_locally = operation->abandoned,
                                          .acknowledged = operation->exposure.acknowledged};
    }
    return question;
}

mv_turn *mv_trace_wait(mv_turn_kind kind, const mv_wait *wait, int number) {
    mv_turn *turn = mv_trace_turn(kind, number);
    turn->question_count = 1;
    turn->only = new_question(wait);
    if (wait->rule == MV_PROBE)
        MV_PUSH(mv_run.probes, turn);
    return turn;
}

void mv_trace_answer(mv_turn *turn, int question_index) {
    turn->answered = question_index;
    end_turn(turn);
    if (question_index < 0)
        return;
    const mv_question *question = turn->questions[question_index];
    for (const mv_entry *entry = question->entries; entry < question->entries + question->count; entry++) {
        if (!entry->chosen || !entry->act || entry->interrupted)
            continue;
        mv_event_add_cause(entry->act->done);
        if (entry->act->observed == MV_NEVER)
            entry->act->observed = turn->returned;
    }
    if (!question->found)
        return;
    add_clearing(question->found, question->pattern, NULL, question->receives_before);
    question->found->seen = true;
    question->found->sightings++;
    mv_map_put(&question->mailbox->last_seen, mv_pattern_key(question->pattern), question->found);
    if (question->claims) {
        resolve(question->found, turn->returned);
        question->found->clears_stream = question->pattern.tag == MPI_ANY_TAG;
    }
}
