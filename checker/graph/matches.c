#include "checker/graph/matches.h"

#include "mpi_model/profile.h"

#include <limits.h>

bool mv_is_loose(const mv_asker *who, const mv_op_record *send) {
    return who->mailbox->is_unordered && mv_order_is_waived(send->asserted, who->asserted);
}

int mv_pin_of(const mv_asker *who, const mv_op_record *send) {
    return send->pin > who->pins.first && send->pin <= who->pins.end ? send->pin : INT_MAX;
}

bool mv_must_leave_to(const mv_op_record *earlier, const mv_asker *who, const mv_op_record *send) {
    mv_asker first = mv_asker_of_receive(earlier);
    return !who->receive || mv_world.setup.profile->overtaking != MV_ALL_OVERTAKE || mv_pin_of(who, send) != INT_MAX ||
           !mv_is_loose(who, send) || !mv_is_loose(&first, send);
}

static const mv_op_record *latest_before(const mv_asker *who, mv_envelope pattern) {
    if (who->receive && mv_pattern_key(pattern) == mv_pattern_key(who->pattern))
        return who->receive->previous;
    return mv_last_receive_before(who->mailbox, pattern, who->ops_before);
}

bool mv_any_earlier_receive(const mv_asker *who, const mv_op_record *send, mv_receive_visitor *visit,
                            const void *context) {
    for (int pattern_class = 0; pattern_class < MV_PATTERN_CLASSES; pattern_class++) {
        const mv_op_record *latest = latest_before(who, mv_pattern_for(send->envelope, pattern_class));
        for (const mv_op_record *earlier = latest; earlier;
             earlier = earlier == latest->first_open ? NULL : earlier->previous)
            if (visit(earlier, who, send, context))
                return true;
    }
    return false;
}

/* Receives with one pattern are matched in order, so the latest stands for those before it; one that was cancelled
 * stands only for itself. */
static void add_ordered_clearing(const mv_asker *who, const mv_op_record *send) {
    for (int pattern_class = 0; pattern_class < MV_PATTERN_CLASSES; pattern_class++)
        for (const mv_op_record *earlier = latest_before(who, mv_pattern_for(send->envelope, pattern_class)); earlier;
             earlier = earlier->cancelled ? earlier->previous : NULL)
            mv_event_add_cause(earlier->resolved);
}

static bool add_if_in_the_way(const mv_op_record *earlier, const mv_asker *who, const mv_op_record *send,
                              const void *context) {
    (void)context;
    if (mv_must_leave_to(earlier, who, send))
        mv_event_add_cause(earlier->resolved);
    return false;
}

static void add_unordered_clearing(const mv_asker *who, const mv_op_record *send) {
    mv_any_earlier_receive(who, send, add_if_in_the_way, NULL);
    for (int i = who->pins.first; i < who->pins.end && i + 1 < mv_pin_of(who, send); i++) {
        const mv_op_record *pinned = who->mailbox->pinned.items[i];
        if (pinned->envelope.source == send->envelope.source && mv_pattern_fits(who->pattern, pinned->envelope) &&
            mv_is_loose(who, send) && mv_is_loose(who, pinned))
            mv_event_add_cause(pinned->resolved);
    }
}

/* Whether a probe had shown the asker's rank, before it asked, that all messages before this one were gone. */
static bool is_known_as_oldest(const mv_asker *who, const mv_op_record *send) {
    return send->seen_as_oldest != MV_NEVER && (!who->receive || send->seen_as_oldest < who->receive->posted);
}

static void add_older_messages(const mv_asker *who, const mv_op_record *send) {
    bool is_loose = mv_is_loose(who, send);
    for (const mv_op_record *older = is_loose ? send->previous_unlike : send->previous;
         older && !is_known_as_oldest(who, older->next); older = older->previous) {
        if (!mv_pattern_fits(who->pattern, older->envelope) || (is_loose && mv_is_loose(who, older)))
            continue;
        mv_event_add_cause(older->resolved);
        if (older->clears_stream || (who->pattern.tag != MPI_ANY_TAG && !older->cancelled && !older->was_loose))
            break;
    }
}

/* The newest event takes or sees `send`. That needed every earlier receive that fits the message, and every earlier
 * message that fits the pattern, to be out of the way. In an ordered mailbox, an earlier message with the same envelope
 * was taken by one of those receives or by this rank's probe, unless it was cancelled. */
static void add_clearing(const mv_asker *who, const mv_op_record *send) {
    mv_event_add_cause(send->posted);
    (who->mailbox->is_unordered ? add_unordered_clearing : add_ordered_clearing)(who, send);
    if (who->pattern.tag == MPI_ANY_TAG || who->mailbox->has_cancelled_sends || who->mailbox->is_unordered)
        add_older_messages(who, send);
}

static void take(const mv_asker *who, mv_op_record *send, int event) {
    send->was_loose = mv_is_loose(who, send);
    send->clears_stream = who->pattern.tag == MPI_ANY_TAG && !send->was_loose;
    mv_trace_resolve(send, event);
}

void mv_trace_match(mv_op_record *receive, mv_op_record *send) {
    int event = mv_event_new();
    mv_event_add_cause(receive->posted);
    if (send->resolved == MV_NEVER) {
        mv_asker who = mv_asker_of_receive(receive);
        add_clearing(&who, send);
        take(&who, send, event);
    }
    mv_trace_resolve(receive, event);
    receive->partner = send;
    send->partner = receive;
    receive->matched = send->matched = receive->cause = send->cause = event;
}

void mv_trace_sighting(const mv_call_record *call) {
    const mv_wait_record *probe = call->waits[call->answered];
    mv_asker who = mv_asker_of_probe(probe);
    mv_op_record *send = probe->found;
    add_clearing(&who, send);
    send->seen = true;
    if (probe->pattern.tag == MPI_ANY_TAG && !probe->mailbox->is_unordered && send->seen_as_oldest == MV_NEVER)
        send->seen_as_oldest = call->returned;
    if (send->sightings++ == 0)
        send->first_seen = call->returned;
    mv_map_put(&probe->mailbox->last_seen, mv_pattern_key(probe->pattern), send);
    if (probe->claims) {
        take(&who, send, call->returned);
    } else if (!send->pin && mv_is_loose(&who, send)) {
        MV_PUSH(probe->mailbox->pinned, send);
        send->pin = probe->mailbox->pinned.count;
    }
}
