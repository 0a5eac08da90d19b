#include "checker/explore/overtaking.h"

#include "checker/settings.h"
#include "checker/state.h"

#include <limits.h>
#include <string.h>

static bool is_in_the_way(const mv_op_record *earlier, const mv_asker *who, const mv_op_record *send,
                          const void *prefix) {
    return !mv_has_happened(prefix, earlier->resolved) && mv_must_leave_to(earlier, who, send);
}

static void offer(const mv_prefix *prefix, const mv_asker *who, const mv_sleep_set *sleep_set, mv_op_record *send,
                  mv_offers *offers) {
    if (!mv_is_asleep(sleep_set, send) && !mv_any_earlier_receive(who, send, is_in_the_way, prefix))
        MV_PUSH(*offers, send);
}

/* It has gone only since the choice, and need not have. */
static bool could_have_waited(const mv_prefix *prefix, const mv_asker *who, const mv_op_record *send) {
    return prefix && prefix->others_may_wait && send->resolved >= prefix->settled_before &&
           (send->cancelled || (who->receive && mv_is_loose(who, send)));
}

/* The oldest that is left, and those after it for as long as all are loose; or the first pinned one of these. */
void mv_list_unordered_offers(const mv_prefix *prefix, const mv_asker *who, const mv_sleep_set *sleep_set,
                              mv_op_record *first, mv_offers *offers) {
    int start = offers->count, first_pin = INT_MAX;
    mv_op_record *pinned = NULL;
    bool has_older = false;
    for (mv_op_record *send = first; send && mv_has_happened(prefix, send->posted); send = send->next) {
        bool is_gone = mv_has_happened(prefix, send->resolved);
        if (!mv_pattern_fits(who->pattern, send->envelope) || (is_gone && !could_have_waited(prefix, who, send)))
            continue;
        if (!has_older || mv_is_loose(who, send))
            offer(prefix, who, sleep_set, send, offers);
        if (is_gone)
            continue;
        if (!mv_is_loose(who, send))
            break;
        has_older = true;
        if (mv_pin_of(who, send) < first_pin) {
            first_pin = mv_pin_of(who, send);
            pinned = send;
        }
    }
    if (pinned) {
        offers->count = start;
        offer(prefix, who, sleep_set, pinned, offers);
    }
}

/* The receiver cannot tell them apart. Nor can the sender, if it waited for both in one call, or had the older one
 * buffered before it sent the newer. */
static bool are_twins(const mv_op_record *older, const mv_op_record *newer) {
    const mv_message *a = older->message, *b = newer->message;
    return older->rank == newer->rank && older->observed != MV_NEVER &&
           (older->observed == newer->observed || older->observed < newer->posted) &&
           newer->previous_unlike == older->previous_unlike &&
           mv_pattern_key(a->envelope) == mv_pattern_key(b->envelope) && a->mode == b->mode && a->type == b->type &&
           a->bytes == b->bytes && memcmp(a->payload, b->payload, (size_t)a->bytes) == 0;
}

/* A cancellation or a failure is of one particular message. */
void mv_drop_twins(mv_offers *offers) {
    int kept = 0;
    if (!offers->items[0]->mailbox->is_unordered || mv_search->at->cancels || mv_search->at->revokes ||
        mv_settings.failed_ranks > 0 || mv_settings.failed_transfers > 0)
        return;
    for (int i = 0; i < offers->count; i++) {
        if (kept == 0 || !are_twins(offers->items[kept - 1], offers->items[i]))
            offers->items[kept++] = offers->items[i];
    }
    offers->count = kept;
}

static bool was_offered(const mv_op_record *receive, const mv_op_record *send) {
    for (int i = 0; i < receive->sleep_set->latest.count; i++)
        if (receive->sleep_set->latest.items[i] == send)
            return true;
    return false;
}

/* One that takes another of the offers is not free for this one. */
static bool is_free_for(const mv_op_record *rival, const mv_asker *who, const mv_op_record *send, const void *rest) {
    return (rival->resolved == MV_NEVER || rival->resolved > who->receive->resolved) &&
           !mv_is_asleep(rival->sleep_set, send) &&
           !(mv_prefix_holds(rest, rival->matched) && was_offered(who->receive, rival->partner));
}

/* If they can, then in the branch where the receive takes the one that they would take last, they take the others. */
bool mv_could_be_passed_over(const mv_prefix *rest, const mv_op_record *receive) {
    const mv_op_record *taken = receive->partner;
    mv_asker who = mv_asker_of_receive(receive);
    if (!receive->sleep_set || !mv_is_loose(&who, taken))
        return false;
    for (int i = 0; i < receive->sleep_set->latest.count; i++) {
        const mv_op_record *other = receive->sleep_set->latest.items[i];
        if (other != taken && !mv_prefix_holds(rest, other->resolved))
            return false;
    }
    for (const mv_op_record *later = receive->next_receive; later && mv_prefix_holds(rest, later->posted);
         later = later->next_receive) {
        mv_asker rival = mv_asker_of_receive(later);
        if (mv_pattern_fits(later->envelope, taken->envelope) && !mv_must_leave_to(receive, &rival, taken) &&
            is_free_for(later, &who, taken, rest))
            return true;
    }
    return mv_any_earlier_receive(&who, taken, is_free_for, rest);
}

bool mv_has_overtaken(const mv_mailbox *mailbox) {
    for (int i = 0; i < mv_run.overtakings.count; i++)
        if (mv_run.overtakings.items[i].send->mailbox == mailbox)
            return true;
    return false;
}
