#include "checker/inject/losses.h"

static bool is_from_the_dead(const mv_op_record *op) {
    return op && op->kind == MV_SENDING && op->mailbox->inbox->lane == MV_LANE_USER && mv_world.ranks[op->rank].dead;
}

static void mark(bool **open, int event) {
    if (!*open)
        *open = MV_NEW_ARRAY(bool, mv_events.events.count);
    (*open)[event] = true;
}

const bool *mv_events_open_to_loss(void) {
    bool *open = NULL;
    if (mv_world.dead.count == 0)
        return NULL;
    for (int i = 0; i < mv_run.ops.count; i++) {
        const mv_op_record *op = mv_run.ops.items[i];
        if (op->kind == MV_RECEIVING && op->envelope.source == MPI_ANY_SOURCE && is_from_the_dead(op->partner))
            mark(&open, op->matched);
    }
    for (int i = 0; i < mv_run.probes.count; i++) {
        const mv_call_record *call = mv_run.probes.items[i];
        const mv_wait_record *wait =
            call->returned != MV_NEVER && call->answered >= 0 ? call->waits[call->answered] : NULL;
        if (wait && wait->pattern.source == MPI_ANY_SOURCE && is_from_the_dead(wait->found))
            mark(&open, call->returned);
    }
    return open;
}

bool mv_stream_may_be_lost(const mv_prefix *prefix, const mv_asker *who, const mv_stream *stream) {
    if (who->pattern.source != MPI_ANY_SOURCE || !is_from_the_dead(stream->first))
        return false;
    for (const mv_op_record *send = stream->first; send; send = send->next)
        if (mv_pattern_fits(who->pattern, send->envelope) && mv_prefix_holds(prefix, send->first_seen) &&
            !mv_prefix_holds(prefix, send->resolved))
            return false;
    return true;
}

bool mv_is_lost(const mv_prefix *prefix, const mv_op_record *op) {
    return is_from_the_dead(op) && mv_prefix_holds(prefix, op->posted) && !mv_prefix_holds(prefix, op->resolved) &&
           !mv_prefix_holds(prefix, op->first_seen);
}
