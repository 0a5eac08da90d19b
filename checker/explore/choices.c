#include "checker/explore/choices.h"

#include "base/hash.h"
#include "checker/inject/faults.h"
#include "checker/strategy/path.h"
#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/explore/subsets.h"

mv_choices_made mv_choices;

void mv_choices_begin(void) {
    mv_choices = (mv_choices_made){0};
}

void mv_make_runnable(int rank) {
    mv_thread *thread = &mv_run.threads[rank];
    if (!thread->runnable)
        mv_list_append(&mv_choices.runnable, &thread->in_queue);
    thread->runnable = true;
}

static int choose(int alternatives, mv_choice choice) {
    const mv_act *act = choice.receive ? choice.receive : choice.abandoned;
    uint64_t subject = act ? mv_pair_key(act->rank, act->number) : ~mv_pair_key(choice.turn->rank, choice.turn->number);
    int taken = mv_path_choose(alternatives, mv_hash_word(mv_run.shape, subject), &choice.node);
    if (choice.turn && choice.turn->kind == MV_POLLING)
        choice.turn->node = choice.node;
    if (choice.node >= 0 && taken != MV_LATE && !mv_search->nodes[choice.node].has_late)
        MV_PUSH(mv_choices.on_path, choice);
    return taken;
}

bool mv_choose_other(void) {
    const mv_thread *thread = &mv_run.threads[mv_self->id];
    int node;
    bool other = mv_settings.replays ? mv_script_says_other(mv_self->id) : mv_path_choose(2, mv_run.shape, &node) == 1;
    if (other)
        MV_PUSH(mv_run.preferences, (mv_preference){mv_self->id, thread->turns, thread->last});
    return other;
}

bool mv_choose_to_miss(mv_turn *turn) {
    return mv_path_walk() == MV_AT_RANDOM ? mv_path_draw(2) : choose(1, (mv_choice){.turn = turn}) != MV_LATE;
}

bool mv_choose_to_cancel_now(mv_turn *turn) {
    turn->cancelled->seen = false;
    turn->barred = turn->cancelled->resolved == MV_NEVER && choose(1, (mv_choice){.turn = turn}) == MV_LATE;
    return !turn->barred;
}

static void note_tried(mv_act ***tried, mv_act *send) {
    if (!*tried)
        *tried = MV_NEW_ARRAY(mv_act *, send->mailbox->sender_count);
    (*tried)[send->envelope.source] = send;
}

bool mv_choose_to_match_now(mv_act *receive, mv_act *send) {
    if (receive->envelope.source == MPI_ANY_SOURCE || mv_was_tried(receive->tried, send))
        return false;
    if (!mv_search->at->cancels || (receive->blocking && send->blocking) ||
        choose(1, (mv_choice){.receive = receive}) != MV_LATE)
        return true;
    note_tried(&receive->tried, send);
    return false;
}

static mv_act *offer(const mv_mailbox *mailbox, mv_envelope pattern, const mv_receive *receive, int source) {
    if (!mailbox->streams[source].first || (pattern.source != MPI_ANY_SOURCE && pattern.source != source))
        return NULL;
    const mv_message *message = mv_inbox_offer(mailbox->inbox, pattern, receive, source);
    return message ? message->note : NULL;
}

mv_act *mv_offer_to_receive(const mv_act *receive, int source) {
    return offer(receive->mailbox, receive->envelope, receive->operation->receive, source);
}

mv_act *mv_offer_to_probe(const mv_question *probe, int source) {
    return offer(probe->mailbox, probe->pattern, NULL, source);
}

void mv_take_message(mv_act *receive, mv_act *send) {
    mv_inbox_match(receive->operation->receive, send->message);
}

/* An interrupted receive is as good as new: what it had passed over was to let it be interrupted. */
void mv_end_turn(mv_turn *turn, int question_index) {
    mv_trace_answer(turn, question_index);
    mv_make_runnable(turn->rank);
    if (question_index < 0 || !mv_run_has_faults())
        return;
    const mv_question *question = turn->questions[question_index];
    if (question->rule == MV_PROBE && !question->found)
        mv_event_add_cause(mv_event_of_fault(question->fault, question->exposure.context));
    for (const mv_entry *entry = question->entries; entry < question->entries + question->count; entry++) {
        if (entry->chosen && entry->interrupted) {
            mv_event_add_cause(mv_event_of_fault(entry->fault, NULL));
            entry->act->tried = NULL;
            entry->act->tried_threats = 0;
            entry->act->interruptions++;
        }
    }
}

bool mv_answer_if_certain(mv_turn *turn, const mv_wait *wait) {
    if (turn->question_count != 1 || turn->barred)
        return false;
    mv_question *question = turn->questions[0];
    if (question->rule == MV_PROBE) {
        if (question->pattern.source == MPI_ANY_SOURCE || mv_search->at->cancels || mv_search->at->revokes ||
            mv_run.victim_count > 0)
            return false;
        question->found = mv_offer_to_probe(question, question->pattern.source);
        if (!question->found)
            return false;
    } else {
        bool whole_only = question->rule == MV_ALL || (question->rule == MV_ALL_OR_FAILURE && wait->failed == 0);
        if (wait->done < wait->count || (wait->count > 1 && !whole_only))
            return false;
        for (int i = 0; i < question->count; i++) {
            question->entries[i].chosen = true;
            question->entries[i].interrupted = false;
        }
    }
    turn->certain = true;
    mv_trace_answer(turn, 0);
    return true;
}

typedef MV_ARRAY(mv_act *) offer_list;

/* Appends the offers that have not been tried, in the order of their senders. */
static void list_offers(offer_list *offers, const mv_mailbox *mailbox, mv_envelope pattern, const mv_receive *receive,
                        mv_act *const *tried) {
    if (!mv_inbox_oldest(mailbox->inbox, pattern))
        return;
    for (int source = 0; source < mailbox->sender_count; source++) {
        mv_act *send = offer(mailbox, pattern, receive, source);
        if (send && !mv_was_tried(tried, send))
            MV_PUSH(*offers, send);
    }
}

static bool choose_for_receive(mv_act *receive) {
    offer_list offers = {0};
    list_offers(&offers, receive->mailbox, receive->envelope, receive->operation->receive, receive->tried);
    if (offers.count == 0)
        return false;
    int taken = choose(offers.count, (mv_choice){.receive = receive});
    for (int i = 0; i < offers.count; i++)
        note_tried(&receive->tried, offers.items[i]);
    if (taken != MV_LATE)
        mv_take_message(receive, offers.items[taken]);
    mv_free(offers.items);
    return true;
}

static int nth_fault(mv_threats threats, int index) {
    for (; index > 0; index--)
        threats &= threats - 1;
    return mv_fault_of(threats);
}

static int ways_to_end_probe(int rank, mv_question *probe, int wanted, bool mark) {
    offer_list offers = {0};
    list_offers(&offers, probe->mailbox, probe->pattern, NULL, probe->tried);
    mv_threats threats = mv_threats_now(rank, &probe->exposure) & ~probe->tried_threats;
    int count = offers.count + __builtin_popcountll(threats);
    if (wanted >= 0 && wanted < offers.count)
        probe->found = offers.items[wanted];
    else if (wanted >= 0 && wanted < count)
        probe->fault = nth_fault(threats, wanted - offers.count);
    for (int i = 0; mark && i < offers.count; i++)
        note_tried(&probe->tried, offers.items[i]);
    probe->tried_threats |= mark ? threats : 0;
    mv_free(offers.items);
    return count;
}

static void find_interruptions(mv_question *question) {
    for (int i = 0; mv_run.deaths.count > 0 && i < question->count; i++) {
        mv_threats deaths = mv_interruptions_of(NULL, &question->entries[i]);
        question->entries[i].interrupted = deaths != 0;
        question->entries[i].fault = deaths ? mv_fault_of(deaths) : 0;
    }
}

/* Counts the ways to answer a question; if `wanted` is one of them, prepares that. With `mark`, all count as tried. */
static int ways_to_answer(int rank, mv_question *question, int wanted, bool mark) {
    if (question->rule == MV_PROBE)
        return ways_to_end_probe(rank, question, wanted, mark);
    bool bounded = false;
    find_interruptions(question);
    int count = mv_subset_count(question, &bounded);
    mv_search->totals.bounds |= bounded ? MV_BOUND_SUBSETS : 0;
    if (wanted >= 0 && wanted < count)
        mv_subset_choose(question, wanted);
    for (mv_entry *entry = question->entries; mark && entry < question->entries + question->count; entry++) {
        entry->tried = mv_entry_is_ready(entry) && !entry->interrupted;
        entry->tried_interrupted |= entry->interrupted;
    }
    return count;
}

static bool choose_for_turn(mv_turn *turn) {
    if (turn->kind == MV_CANCELLING) {
        if (turn->barred && turn->cancelled->resolved == MV_NEVER && !turn->cancelled->seen)
            return false;
        if (mv_choose_to_cancel_now(turn))
            mv_make_runnable(turn->rank);
        return true;
    }
    int ways = 0, answered = -1;
    for (int i = 0; i < turn->question_count; i++)
        ways += ways_to_answer(turn->rank, turn->questions[i], -1, false);
    if (ways == 0)
        return false;
    int taken = choose(ways, (mv_choice){.turn = turn});
    turn->barred = taken == MV_LATE;
    for (int i = 0; i < turn->question_count; i++) {
        int here = ways_to_answer(turn->rank, turn->questions[i], taken, true);
        answered = taken >= 0 && taken < here ? i : answered;
        taken -= here;
    }
    if (answered >= 0)
        mv_end_turn(turn, answered);
    return true;
}

static bool choose_for_any_receive(bool at_random) {
    int skipped = 0;
    MV_LIST_EACH (link, &mv_run.undecided) {
        if (at_random && link->next && mv_path_draw(2))
            skipped++;
        else if (choose_for_receive(MV_CONTAINER(link, mv_act, undecided)))
            return true;
    }
    return skipped > 0 && choose_for_any_receive(false);
}

static bool choose_for_any_turn(int first_rank) {
    for (int i = 0; i < mv_world.setup.size; i++) {
        mv_turn *turn = mv_run.threads[(first_rank + i) % mv_world.setup.size].turn;
        if (turn && choose_for_turn(turn))
            return true;
    }
    return false;
}

static bool choose_fault_for(mv_act *act) {
    mv_threats threats = act && act->done == MV_NEVER ? mv_threats_to_act(NULL, act) & ~act->tried_threats : 0;
    if (!threats)
        return false;
    int taken = choose(__builtin_popcountll(threats), (mv_choice){.abandoned = act});
    act->tried_threats |= threats | mv_interruptions_of_act(NULL, act);
    if (taken == MV_LATE)
        MV_PUSH(mv_run.set_aside, act);
    else
        mv_abandon(act, nth_fault(threats, taken));
    return true;
}

/* Only what is waited for needs to fail. */
static bool choose_any_failure(int first_rank) {
    for (int i = 0; mv_run_has_faults() && i < mv_world.setup.size; i++) {
        const mv_turn *turn = mv_run.threads[(first_rank + i) % mv_world.setup.size].turn;
        for (int k = 0; turn && k < turn->question_count; k++)
            for (int entry = 0; entry < turn->questions[k]->count; entry++)
                if (choose_fault_for(turn->questions[k]->entries[entry].act))
                    return true;
    }
    return false;
}

/* A random walk has no other branch to leave a miss to. */
static bool let_one_poll_miss(void) {
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        mv_turn *turn = mv_run.threads[rank].turn;
        if (turn && turn->kind == MV_INSISTING) {
            mv_end_turn(turn, -1);
            return true;
        }
    }
    return false;
}

/* In order, receives go first: a wait has more to choose from once they are matched. At random, the order itself is
 * what lets a choice see late alternatives. */
bool mv_choose_next(void) {
    if (mv_path_walk() != MV_AT_RANDOM)
        return choose_for_any_receive(false) || choose_for_any_turn(0) || choose_any_failure(0);
    int first_rank = mv_path_draw(mv_world.setup.size);
    return (mv_run_has_faults() && mv_path_draw(2) && choose_any_failure(first_rank)) ||
           (mv_path_draw(2) && choose_for_any_turn(first_rank)) || choose_for_any_receive(true) ||
           choose_for_any_turn(first_rank) || choose_any_failure(first_rank) || let_one_poll_miss();
}

static bool has_offer(const mv_mailbox *mailbox, mv_envelope pattern, const mv_receive *receive) {
    for (int source = 0; source < mailbox->sender_count; source++)
        if (offer(mailbox, pattern, receive, source))
            return true;
    return false;
}

static bool is_starved(const mv_turn *turn) {
    if (turn->kind == MV_INSISTING || turn->kind == MV_CANCELLING)
        return true;
    const mv_question *probe =
        turn->question_count == 1 && turn->questions[0]->rule == MV_PROBE ? turn->questions[0] : NULL;
    return turn->barred && (!probe || probe->tried_threats ||
                            has_offer(probe->mailbox, probe->pattern, NULL)); /* its offer may be cancelled */
}

/* A failure that this branch is for has not come about. */
static bool lacks_failure(void) {
    for (int i = 0; i < mv_run.set_aside.count; i++) {
        const mv_act *act = mv_run.set_aside.items[i];
        if (act->done == MV_NEVER && (act->held || act->tried_threats))
            return true;
    }
    for (int i = 0; i < mv_run.spoilt.count; i++)
        if (!mv_run.spoilt.items[i]->partner)
            return true;
    return mv_run.is_void || mv_world.dead.count < mv_run.victim_count;
}

bool mv_choices_starved(void) {
    if (!mv_settings.replays && lacks_failure())
        return true;
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        if (mv_run.threads[rank].turn && is_starved(mv_run.threads[rank].turn))
            return true;
    for (int i = 0; i < mv_run.acts.count; i++) {
        const mv_act *act = mv_run.acts.items[i];
        if (act->tried && act->resolved == MV_NEVER && has_offer(act->mailbox, act->envelope, act->operation->receive))
            return true;
    }
    return false;
}
