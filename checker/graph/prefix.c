#include "checker/graph/prefix.h"

void mv_offers_rewind(void) {
    for (mv_mailbox *mailbox = mv_run.mailboxes; mailbox; mailbox = mailbox->next)
        for (mv_stream *stream = mailbox->streams; stream < mailbox->streams + mailbox->sender_count; stream++)
            stream->cursor = NULL;
}

static bool is_claimed_by_earlier_receive(const mv_prefix *prefix, const mv_asker *asker, const mv_op_record *send) {
    for (int pattern_class = 0; pattern_class < MV_PATTERN_CLASSES; pattern_class++) {
        mv_envelope pattern = mv_pattern_for(send->envelope, pattern_class);
        for (const mv_op_record *earlier = mv_last_receive_before(asker->mailbox, pattern, asker->ops_before); earlier;
             earlier = earlier->cancelled ? earlier->previous : NULL)
            if (!mv_prefix_holds(prefix, earlier->resolved))
                return true;
    }
    return false;
}

static bool can_take(const mv_prefix *prefix, const mv_asker *asker, const mv_op_record *send) {
    return !mv_is_asleep(asker->sleep_set, send) && !is_claimed_by_earlier_receive(prefix, asker, send);
}

static mv_op_record *offer_from(const mv_prefix *prefix, const mv_asker *asker, mv_stream *stream) {
    mv_op_record *send = stream->cursor ? stream->cursor->next : stream->first;
    for (; send && send->resolved != MV_NEVER && send->resolved < prefix->settled_before; send = send->next)
        stream->cursor = send;
    for (; send && mv_prefix_holds(prefix, send->posted); send = send->next) {
        if (!mv_pattern_fits(asker->pattern, send->envelope))
            continue;
        if (!mv_prefix_holds(prefix, send->resolved))
            return can_take(prefix, asker, send) ? send : NULL;
        if (prefix->cancels_may_wait && send->cancelled && send->resolved >= prefix->settled_before &&
            can_take(prefix, asker, send))
            return send;
    }
    return NULL;
}

mv_op_record *mv_offer_in(const mv_prefix *prefix, const mv_asker *asker) {
    bool any = asker->pattern.source == MPI_ANY_SOURCE;
    int end = any ? asker->mailbox->sender_count : asker->pattern.source + 1;
    for (int source = any ? 0 : asker->pattern.source; source < end; source++) {
        mv_op_record *send = offer_from(prefix, asker, &asker->mailbox->streams[source]);
        if (send)
            return send;
    }
    return NULL;
}
