#include "checker/explore/backtrack.h"

#include "checker/explore/choices.h"
#include "checker/inject/faults.h"
#include "checker/strategy/path.h"

typedef struct without {
    mv_futures *futures;
    int root_index;
} without;

static bool remains(void *context, int event) {
    const without *choice = context;
    return !mv_futures_hold(choice->futures, choice->root_index, event);
}

static bool could_be_cancelled_first(const mv_part *rest, const mv_act *act) {
    return act && mv_part_holds(rest, act->cancel_asked);
}

static bool has_late_message(const mv_part *rest, mv_asker asker) {
    return mv_offer_in(rest, &asker) != NULL;
}

static bool could_fail_unmatched(const mv_part *rest, const mv_act *receive) {
    if ((receive->abandoned && receive->done < receive->resolved) || mv_run.deaths.count == 0)
        return false;
    if (receive->blocking)
        return receive->tolerated && mv_threats_to_act(rest, receive) & ~(receive->tried_threats | MV_REVOKED);
    bool could = receive->tolerated && mv_interruptions_of_act(rest, receive);
    mv_search->totals.bounds |= could && receive->interruptions >= MV_MOST_INTERRUPTIONS ? MV_BOUND_POLLS : 0;
    return could && receive->interruptions < MV_MOST_INTERRUPTIONS;
}

static bool receive_has_late(const mv_part *rest, const mv_act *receive) {
    return could_be_cancelled_first(rest, receive) || could_be_cancelled_first(rest, receive->partner) ||
           (receive->envelope.source == MPI_ANY_SOURCE &&
            (has_late_message(rest, mv_asker_of_receive(receive)) || could_fail_unmatched(rest, receive)));
}

static bool failure_has_late(const mv_part *rest, const mv_act *act) {
    if ((mv_threats_to_act(rest, act) | mv_interruptions_of_act(rest, act)) & ~act->tried_threats)
        return true;
    if (act->held)
        return false;
    return act->cancelled ? has_late_message(rest, mv_asker_of_receive(act))
                          : mv_part_holds(rest, act->kind == MV_SENDING ? act->matched : act->would_be_done);
}

static bool question_has_late(const mv_part *rest, int rank, const mv_question *question) {
    if (question->rule == MV_PROBE)
        return could_be_cancelled_first(rest, question->found) || has_late_message(rest, mv_asker_of_probe(question)) ||
               mv_threats_in(rest, rank, &question->exposure) & ~question->tried_threats;
    int ready = 0, failed = 0, fresh = 0;
    for (const mv_entry *entry = question->entries; entry < question->entries + question->count; entry++) {
        bool is_done = entry->act ? mv_part_holds(rest, entry->act->done) : entry->done_locally;
        bool can_fail = !is_done && entry->act && mv_threats_to_act(rest, entry->act);
        bool can_be_interrupted = mv_interruptions_of(rest, entry) != 0;
        ready += is_done || can_fail || can_be_interrupted;
        failed += can_be_interrupted ||
                  (question->rule == MV_ALL_OR_FAILURE && (can_fail || (is_done && mv_entry_has_failed(entry))));
        fresh += ((is_done || can_fail) && !entry->tried) || (can_be_interrupted && !entry->tried_interrupted);
    }
    return fresh > 0 && mv_rule_can_end(question->rule, question->count, ready, failed);
}

/* Taking a message away can change what others do without being their cause, so this errs on the side of a branch:
 * any receive or probe that fits, and that was not over when the message was cancelled, will do. */
static bool send_could_be_taken_first(const mv_part *rest, const mv_act *send) {
    for (const mv_act *receive = send->mailbox->last_receive; receive; receive = receive->previous_receive)
        if (mv_pattern_fits(receive->envelope, send->envelope) && mv_part_holds(rest, receive->posted) &&
            (receive->resolved == MV_NEVER || receive->resolved > send->resolved) &&
            !mv_was_tried(receive->tried, send))
            return true;
    for (int i = 0; i < mv_run.probes.count; i++) {
        const mv_turn *turn = mv_run.probes.items[i];
        for (int k = 0; k < turn->question_count; k++)
            if (turn->questions[k]->mailbox == send->mailbox &&
                mv_pattern_fits(turn->questions[k]->pattern, send->envelope) && mv_part_holds(rest, turn->before) &&
                (turn->returned == MV_NEVER || turn->returned > send->resolved))
                return true;
    }
    return false;
}

static bool turn_has_late(const mv_part *rest, const mv_turn *turn) {
    if (turn->kind == MV_CANCELLING && turn->cancelled->kind == MV_SENDING)
        return send_could_be_taken_first(rest, turn->cancelled);
    if (turn->kind == MV_CANCELLING)
        return has_late_message(rest, mv_asker_of_receive(turn->cancelled));
    for (int i = 0; i < turn->question_count && !turn->in_cycle; i++)
        if (question_has_late(rest, turn->rank, turn->questions[i]))
            return true;
    return false;
}

static int event_of(const mv_choice *choice) {
    return choice->receive ? choice->receive->resolved
           : choice->turn  ? choice->turn->returned
                           : choice->abandoned->done;
}

void mv_find_late_alternatives(void) {
    const mv_choice *choices = mv_choices.on_path.items;
    mv_futures futures;
    mv_offers_rewind();
    for (int first = 0; first < mv_choices.on_path.count; first += futures.root_count) {
        futures.root_count = MV_MIN((int)MV_COUNT_OF(futures.roots), mv_choices.on_path.count - first);
        for (int i = 0; i < futures.root_count; i++)
            futures.roots[i] = event_of(&choices[first + i]);
        mv_futures_begin(&futures);
        for (int i = 0; i < futures.root_count; i++) {
            const mv_choice *choice = &choices[first + i];
            mv_part rest = {remains, &(without){&futures, i}, futures.roots[i], true};
            mv_search->nodes[choice->node].has_late = choice->receive ? receive_has_late(&rest, choice->receive)
                                                      : choice->turn  ? turn_has_late(&rest, choice->turn)
                                                                      : failure_has_late(&rest, choice->abandoned);
        }
    }
}
