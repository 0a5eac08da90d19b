#include "checker/report/explain.h"
#include "checker/files/late_accesses.h"

#include "base/text.h"
#include "checker/machine/traits.h"
#include "mpi_model/failure.h"
#include "runtime/reply.h"

enum { MOST_SHOWN = 6, MOST_LISTED = 8 };

typedef MV_ARRAY(mv_location) story;

static const char *rivals_of(const mv_op_record *taken, const mv_sleep_set *sleep_set) {
    int count = 0, first = -1;
    for (int i = 0; sleep_set && i < sleep_set->of_senders.count; i++)
        if (sleep_set->of_senders.items[i]->envelope.source != taken->envelope.source && count++ == 0)
            first = sleep_set->of_senders.items[i]->rank;
    if (count > 1)
        return mv_format("those of %d other ranks matched too", count);
    return count ? mv_format("rank %d's matched too", first) : NULL;
}

static void tell(story *told, int rank, const mv_origin *origin, const char *state, const char *remark) {
    MV_PUSH(*told, (mv_location){.rank = rank, .origin = *origin, .state = state, .remark = remark, .aside = true});
}

static const char *completed_in_words(const mv_wait_record *wait) {
    mv_text text = {0};
    int chosen = 0;
    for (int i = 0; i < wait->count; i++)
        if (wait->entries[i].chosen && !wait->entries[i].interrupted && chosen++ < MOST_LISTED)
            mv_text_add(&text, "%s%d", chosen > 1 ? ", " : "", i);
    if (chosen == 0)
        return "completed no request in";
    if (chosen == wait->count)
        return chosen == 1 ? "completed its request in" : "completed all its requests in";
    return mv_format("completed only [%s%s] of its %d active requests in", text.bytes,
                     chosen > MOST_LISTED ? "..." : "", wait->count);
}

static const char *fault_in_words(int fault) {
    return fault == MV_REVOCATION ? "the communicator is revoked" : mv_format("rank %d is dead", fault);
}

static const char *remark_on_completion(const mv_wait_record *wait) {
    bool left_pending = false;
    for (const mv_entry *entry = wait->entries; entry < wait->entries + wait->count; entry++) {
        if (entry->chosen && entry->interrupted)
            return mv_format("%s, so a receive from MPI_ANY_SOURCE gets MPIX_ERR_PROC_FAILED_PENDING and stays live",
                             fault_in_words(entry->fault));
        left_pending |= wait->rule == MV_ALL_OR_FAILURE && !entry->chosen;
    }
    return left_pending ? "after a failure the others may be left MPI_ERR_PENDING" : NULL;
}

static void tell_early_return(story *told, int rank, const mv_origin *origin) {
    const mv_location *last = told->count ? &told->items[told->count - 1] : NULL;
    if (!last || last->rank != rank || mv_origin_place(&last->origin) != mv_origin_place(origin))
        tell(told, rank, origin, "did not wait for the others in",
             "only its operations on the window have to, so the call is no barrier");
}

/* The call that would have ordered the two things that have just been found to be in no order. */
static void tell_loose_wait(story *told, mv_finding_kind kind) {
    int earlier = mv_events.unordered.earlier, later = mv_events.unordered.later;
    if (mv_events.unordered.event_count != mv_events.events.count ||
        (kind != MV_MPI_ERROR && kind != MV_RMA_RACE && kind != MV_RMA_EPOCH && kind != MV_FILE_RACE))
        return;
    for (int i = mv_run.ops.count - 1; i >= 0; i--) {
        const mv_op_record *op = mv_run.ops.items[i];
        if (op->is_loose && mv_event_precedes(op->observed, later) && mv_event_precedes(earlier, op->done)) {
            tell_early_return(told, op->rank, &op->origin);
            return;
        }
    }
}

/* Each place once. */
static void tell_deferrals(story *told, const mv_reach *reach) {
    int first = told->count;
    for (int i = 0; i < mv_run.deferrals.count; i++) {
        const mv_deferral *each = &mv_run.deferrals.items[i];
        int known = first;
        while (known < told->count && mv_origin_place(&told->items[known].origin) != mv_origin_place(&each->call))
            known++;
        if (known == told->count && known - first < MOST_SHOWN && mv_reach_holds(reach, each->event))
            tell(told, each->rank, &each->call, "did not hold the lock yet after",
                 "another rank's lock need not be taken until an operation on that rank completes");
    }
}

static void tell_call(story *told, const mv_call_record *call) {
    if (call->kind == MV_CANCELLING) {
        const mv_op_record *op = call->cancelled;
        tell(told, call->rank, &op->origin, op->cancelled ? "cancelled in time its" : "was too late to cancel its",
             NULL);
        return;
    }
    if (call->wait_count == 0)
        return;
    const mv_wait_record *wait = call->waits[MV_MAX(call->answered, 0)];
    const mv_location *last = told->count ? &told->items[told->count - 1] : NULL;
    bool had_no_say = call->certain && call->kind != MV_INSISTING && call->kind != MV_POLLING;
    if (call->in_cycle || had_no_say)
        return;
    if (call->answered < 0 && call->kind == MV_WAITING) {
        tell_early_return(told, call->rank, &wait->origin);
    } else if (call->answered < 0) {
        if (wait->exposure.peer == MV_EVERY_MEMBER) /* only a listening for deaths */
            return;
        if (!last || last->rank != call->rank || mv_origin_place(&last->origin) != mv_origin_place(&wait->origin))
            tell(told, call->rank, &wait->origin, "found nothing yet in", "a poll may miss even what could be there");
    } else if (wait->rule == MV_PROBE && !wait->found) {
        tell(told, call->rank, &wait->origin, mv_format("learnt that %s in", fault_in_words(wait->fault)), NULL);
    } else if (wait->rule == MV_PROBE) {
        tell(told, call->rank, &wait->origin, mv_format("found rank %d's message in", wait->found->rank),
             rivals_of(wait->found, wait->sleep_set));
    } else {
        tell(told, call->rank, &wait->origin, completed_in_words(wait), remark_on_completion(wait));
    }
}

/* Only where another rank could have come first. */
static void tell_grant(story *told, const mv_op_record *offer) {
    const mv_op_record *winner = offer->partner;
    int last = told->count - 1;
    if (last >= 0 && told->items[last].rank == winner->rank &&
        mv_origin_place(&told->items[last].origin) == mv_origin_place(&winner->origin))
        return;
    for (int i = 0; i < offer->mailbox->streams.count; i++) {
        const mv_op_record *rival = offer->mailbox->streams.items[i].last;
        if (rival && rival->rank != winner->rank &&
            (rival->resolved == MV_NEVER || rival->resolved > winner->resolved)) {
            tell(told, winner->rank, &winner->origin, mv_format("came before rank %d in", rival->rank), NULL);
            return;
        }
    }
}

static void tell_overtakings(story *told, const mv_reach *reach) {
    for (int i = 0; i < MV_MIN(mv_run.overtakings.count, MOST_SHOWN / 2); i++) {
        const mv_overtaking *each = &mv_run.overtakings.items[i];
        if (!mv_reach_holds(reach, each->event))
            continue;
        tell(told, each->send->mailbox->inbox->owner->id, each->asked,
             each->passes_message ? "got a message that had overtaken an older one in"
                                  : "got a message ahead of an earlier receive in",
             "the communicator has the hint mpi_assert_allow_overtaking");
        tell(told, each->send->rank, &each->send->origin, "had sent that message with", NULL);
    }
}

static void tell_orders_of_threads(story *told, const mv_reach *reach) {
    for (int i = 0; i < MV_MIN(mv_run.precedences.count, MOST_SHOWN); i++) {
        const mv_precedence *each = &mv_run.precedences.items[i];
        if (mv_reach_holds(reach, each->event))
            tell(told, each->rank, &each->origin,
                 mv_format("came before thread %d %s", each->passed, each->origin.function ? "in" : "here"), NULL);
    }
}

static void tell_injections(const mv_finding *finding, const mv_reach *reach) {
    story told = {0};
    tell_loose_wait(&told, finding->kind);
    tell_deferrals(&told, reach);
    for (const mv_death *death = mv_run.deaths.items; death < mv_run.deaths.items + mv_run.deaths.count; death++)
        if (mv_world.ranks[death->rank].dead && mv_reach_holds(reach, death->event))
            tell(&told, death->rank, &death->call, "died in", "injected by --fail-ranks");
    for (int i = 0; i < mv_run.failed_transfers.count; i++) {
        const mv_op_record *send = mv_run.failed_transfers.items[i];
        if (send->partner && mv_reach_holds(reach, send->matched))
            tell(&told, send->partner->rank, &send->partner->origin, mv_format("lost rank %d's message in", send->rank),
                 send->fails_send ? "injected by --fail-transfers; the send fails too"
                                  : "injected by --fail-transfers");
    }
    for (int i = 0; i < mv_run.delays.count; i++)
        if (mv_reach_holds(reach, mv_run.delays.items[i]->event))
            tell(&told, mv_run.delays.items[i]->rank, &mv_run.delays.items[i]->call, "had no effect yet with",
                 "it need not take effect until a flush or the end of its epoch completes it");
    for (int i = 0; i < mv_late_accesses.count; i++)
        if (mv_reach_holds(reach, mv_late_accesses.items[i].event))
            tell(&told, mv_late_accesses.items[i].rank, &mv_late_accesses.items[i].call, "had no effect yet with",
                 "it need not take effect until it is completed");
    tell_overtakings(&told, reach);
    tell_orders_of_threads(&told, reach);
    for (int i = 0; i < told.count; i++)
        mv_reply_location("step", &told.items[i]);
}

static void tell_machine(void) {
    for (mv_trait trait = 0; trait < MV_TRAITS; trait++)
        if (mv_way_in_words(trait, mv_way_taken(trait)))
            mv_reply("note", "this happens %s", mv_way_in_words(trait, mv_way_taken(trait)));
}

void mv_explain(const mv_finding *finding, const mv_reach *reach) {
    const mv_op_record **taken_at = mv_wildcard_matches(), **abandoned_at = mv_abandonments();
    story told = {0};
    tell_machine();
    tell_injections(finding, reach);
    mv_past_begin();
    for (const mv_location *at = finding->locations.items;
         !reach && at < finding->locations.items + finding->locations.count; at++)
        mv_past_add(mv_run.threads[at->rank].last, 0);
    if (finding->kind == MV_TYPE_MISMATCH || finding->kind == MV_MPI_ERROR) /* these may be found at a match */
        mv_past_add(mv_events.events.count - 1, 0);
    for (int event = 0; event < mv_events.events.count; event++) {
        const mv_op_record *receive = taken_at[event];
        if (reach ? !reach->happened[event] : !mv_past_holds(event))
            continue;
        if (abandoned_at[event])
            tell(&told, abandoned_at[event]->rank, &abandoned_at[event]->origin, "failed in",
                 fault_in_words(abandoned_at[event]->fault));
        if (receive && mv_op_is_for_token(receive))
            tell_grant(&told, receive);
        else if (receive && !receive->abandoned && receive->envelope.source == MPI_ANY_SOURCE)
            tell(&told, receive->rank, &receive->origin, mv_format("took rank %d's message in", receive->partner->rank),
                 rivals_of(receive->partner, receive->sleep_set));
        if (mv_events.events.items[event].call)
            tell_call(&told, mv_events.events.items[event].call);
    }
    int left_out = MV_MAX(told.count - MOST_SHOWN, 0);
    for (int i = 0; i < told.count; i++)
        if (i < MOST_SHOWN / 2 || i >= MOST_SHOWN / 2 + left_out)
            mv_reply_location("step", &told.items[i]);
    if (left_out)
        mv_reply("note", "%d more choices lie between the third and the fourth; the schedule has them all", left_out);
    mv_free(taken_at);
    mv_free(abandoned_at);
    mv_free(told.items);
}
