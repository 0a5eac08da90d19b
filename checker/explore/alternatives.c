#include "checker/explore/alternatives.h"

#include "checker/inject/faults.h"

/* A receive or a probe. */
typedef struct asker {
    mv_mailbox *mailbox;
    mv_envelope pattern;
    int ops_before;                 /* the owner's receives among so many operations come first */
    mv_op_record *const *sleep_set; /* may be NULL */
} asker;

static mv_alternatives found;

void mv_alternatives_begin(void) {
    found = (mv_alternatives){0};
}

void mv_alternatives_rewind(void) {
    for (mv_mailbox *mailbox = mv_run.mailboxes; mailbox; mailbox = mailbox->next)
        for (mv_stream *stream = mailbox->streams; stream < mailbox->streams + mailbox->sender_count; stream++)
            stream->cursor = NULL;
}

static bool is_claimed_by_earlier_receive(const mv_prefix *prefix, const asker *who, const mv_op_record *send) {
    for (int pattern_class = 0; pattern_class < MV_PATTERN_CLASSES; pattern_class++) {
        mv_envelope pattern = mv_pattern_for(send->envelope, pattern_class);
        for (const mv_op_record *earlier = mv_last_receive_before(who->mailbox, pattern, who->ops_before); earlier;
             earlier = earlier->cancelled ? earlier->previous : NULL)
            if (!mv_prefix_holds(prefix, earlier->resolved))
                return true;
    }
    return false;
}

static bool can_take(const mv_prefix *prefix, const asker *who, const mv_op_record *send) {
    return !mv_is_asleep(who->sleep_set, send) && !is_claimed_by_earlier_receive(prefix, who, send);
}

static mv_op_record *offer_from(const mv_prefix *prefix, const asker *who, mv_stream *stream) {
    mv_op_record *send = stream->cursor ? stream->cursor->next : stream->first;
    for (; send && send->resolved != MV_NEVER && send->resolved < prefix->settled_before; send = send->next)
        stream->cursor = send;
    for (; send && mv_prefix_holds(prefix, send->posted); send = send->next) {
        if (!mv_pattern_fits(who->pattern, send->envelope))
            continue;
        if (!mv_prefix_holds(prefix, send->resolved))
            return can_take(prefix, who, send) ? send : NULL;
        if (prefix->cancels_may_wait && send->cancelled && send->resolved >= prefix->settled_before &&
            can_take(prefix, who, send))
            return send;
    }
    return NULL;
}

/* The model still has what the records would have to be searched for. */
static mv_op_record *offer(const mv_mailbox *mailbox, mv_envelope pattern, const mv_receive *receive, int source) {
    if (!mailbox->streams[source].first || (pattern.source != MPI_ANY_SOURCE && pattern.source != source))
        return NULL;
    const mv_message *message = mv_inbox_offer(mailbox->inbox, pattern, receive, source);
    return message ? message->note : NULL;
}

mv_op_record *mv_offer_to_receive(const mv_op_record *receive, int source) {
    return offer(receive->mailbox, receive->envelope, receive->operation->receive, source);
}

mv_op_record *mv_offer_to_probe(const mv_wait_record *probe, int source) {
    return offer(probe->mailbox, probe->pattern, NULL, source);
}

static void list_messages(const mv_prefix *prefix, mv_pending choice, int most) {
    const mv_op_record *receive = choice.receive;
    const mv_wait_record *probe = choice.wait;
    asker who = receive ? (asker){receive->mailbox, receive->envelope, receive->order, receive->sleep_set}
                        : (asker){probe->mailbox, probe->pattern, probe->receives_before, probe->sleep_set};
    bool any = who.pattern.source == MPI_ANY_SOURCE;
    int end = any ? who.mailbox->sender_count : who.pattern.source + 1;
    who.sleep_set = choice.wakes_all ? NULL : who.sleep_set;
    if (!prefix && !mv_inbox_oldest(who.mailbox->inbox, who.pattern))
        return;
    for (int source = any ? 0 : who.pattern.source; source < end && found.messages.count < most; source++) {
        mv_op_record *send = prefix    ? offer_from(prefix, &who, &who.mailbox->streams[source])
                             : receive ? mv_offer_to_receive(receive, source)
                                       : mv_offer_to_probe(probe, source);
        if (send && !mv_is_asleep(who.sleep_set, send))
            MV_PUSH(found.messages, send);
    }
}

static mv_readiness possible_readiness(const mv_prefix *prefix, const mv_wait_record *wait, const mv_entry *entry) {
    const mv_op_record *op = entry->op;
    bool is_done = !op ? entry->done_locally : prefix ? mv_prefix_holds(prefix, op->done) : op->done != MV_NEVER;
    bool can_fail = !is_done && op && mv_threats_to_op(prefix, op);
    bool can_be_interrupted = mv_interruptions_of(prefix, entry) != 0;
    bool has_failed = can_fail || (is_done && mv_entry_has_failed(entry));
    return (mv_readiness){.is_ready = is_done || can_fail || can_be_interrupted,
                          .ends_early = can_be_interrupted || (wait->rule == MV_ALL_OR_FAILURE && has_failed),
                          .is_fresh = ((is_done || can_fail) && !entry->is_asleep) ||
                                      (can_be_interrupted && !entry->is_interruption_asleep)};
}

static bool can_complete(const mv_prefix *prefix, const mv_wait_record *wait, bool wakes_all) {
    int ready = 0, failed = 0;
    bool has_fresh = wakes_all;
    for (const mv_entry *entry = wait->entries; entry < wait->entries + wait->count; entry++) {
        mv_readiness one = (prefix && prefix->readiness ? prefix->readiness : possible_readiness)(prefix, wait, entry);
        ready += one.is_ready;
        failed += one.ends_early;
        has_fresh |= one.is_fresh;
    }
    return has_fresh && mv_rule_can_end(wait->rule, wait->count, ready, failed);
}

const mv_alternatives *mv_alternatives_of(const mv_prefix *prefix, mv_pending choice, int most) {
    const mv_wait_record *wait = choice.wait;
    bool is_probe = wait && wait->rule == MV_PROBE;
    found.messages.count = 0;
    found.faults = is_probe ? mv_threats_in(prefix, choice.rank, &wait->exposure) : 0;
    found.faults &= is_probe && !choice.wakes_all ? ~wait->sleeping_threats : found.faults;
    found.can_complete = wait && !is_probe && can_complete(prefix, wait, choice.wakes_all);
    if (!wait || is_probe)
        list_messages(prefix, choice, most);
    return &found;
}
