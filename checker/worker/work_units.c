#include "checker/worker/work_units.h"

#include "checker/state.h"
#include "host/host.h"
#include "runtime/reply.h"
#include "wire/wire.h"

#include <limits.h>
#include <string.h>
#include <time.h>

/* Hashes of states hold addresses, so only those that this launch has made are of use: `known` nodes may have one. */
static bool take_nodes(int known) {
    mv_node batch[256];
    for (int first = 0; first < mv_search->at->depth; first += (int)MV_COUNT_OF(batch)) {
        int count = MV_MIN((int)MV_COUNT_OF(batch), mv_search->at->depth - first);
        if (!mv_reply_await(batch, (size_t)count * sizeof *batch))
            return false;
        for (int i = 0; i < count; i++) {
            mv_node *own = &mv_search->at->nodes[first + i];
            if (batch[i].state_after)
                batch[i].state_after = first + i < known && own->state_after ? own->state_after : MV_STATE_ELSEWHERE;
            known = own->taken == batch[i].taken ? known : 0;
            *own = batch[i];
        }
    }
    return true;
}

static bool take_position(void) {
    mv_position *at = mv_search->at, old = *at;
    return mv_reply_await(at, sizeof *at) && take_nodes(mv_positions_share_tree(at, &old) ? old.depth : 0);
}

bool mv_take_unit(void) {
    if (!mv_reply_await(&mv_search->unit, sizeof mv_search->unit) || !take_position())
        return false;
    mv_search->totals =
        (mv_totals){.most_sends = mv_search->unit.most_sends, .most_points = mv_search->unit.most_points};
    mv_search->first_changed = INT_MAX;
    mv_search->stopped_by = NULL;
    mv_search->lacks_memory = false;
    memset(&mv_search->covered, 0, sizeof mv_search->covered); /* the launcher may have dropped an earlier unit */
    memset(&mv_search->inputs, 0, sizeof mv_search->inputs);
    mv_search->started = mv_host_real_seconds(CLOCK_MONOTONIC);
    mv_search->has_unit = true;
    return true;
}

static void append(void *text, const void *bytes, size_t length) {
    mv_text_add_bytes(text, bytes, length);
}

static void reply_outcomes(void) {
    if (mv_search->outcomes_length > 0)
        mv_reply_bytes("outcomes", mv_search->outcomes, mv_search->outcomes_length);
    mv_search->outcomes_length = 0;
}

void mv_add_outcome(const mv_text *printed, int ranks) {
    mv_text texts = {0}, field = {0};
    for (int rank = 0; rank < ranks; rank++)
        mv_wire_put(append, &texts, "", printed[rank].bytes, printed[rank].length);
    mv_wire_put(append, &field, "", texts.bytes, texts.length);
    if (mv_search->outcomes_length + field.length <= sizeof mv_search->outcomes) {
        memcpy(mv_search->outcomes + mv_search->outcomes_length, field.bytes, field.length);
        mv_search->outcomes_length += field.length;
        return;
    }
    reply_outcomes();
    mv_reply_bytes("outcomes", field.bytes, field.length);
    mv_reply_send();
}

void mv_yield_unit(void) {
    mv_yield yield = {.totals = mv_search->totals,
                      .first_changed = mv_search->first_changed,
                      .interrupted = mv_search->interrupted,
                      .lacks_memory = mv_search->lacks_memory,
                      .seen = mv_search->unit.seen};
    strncpy(yield.stopped_by, mv_search->stopped_by ? mv_search->stopped_by : "", sizeof yield.stopped_by - 1);
    mv_search->has_unit = false;
    reply_outcomes();
    mv_reply_bytes("position", mv_search->at, mv_position_bytes(mv_search->at));
    mv_reply_bytes("yield", &yield, sizeof yield);
    mv_reply_send();
}
