#include "checker/local/rests.h"

#include "checker/local/attempt.h"

#include <stdlib.h>

typedef struct knowledge {
    const mv_facts *facts;
    mv_rests *rests; /* of each rank, the earliest last */
    bool buffers_all;
    mv_fact_set sure[MV_MOST_CERTIFIED_RANKS];
} knowledge;

static int first_gap_of(const mv_rest *rest) {
    return mv_fact_set_next_gap(&rest->made, 0);
}

static int latest_first(const void *a, const void *b) {
    return first_gap_of(*(mv_rest *const *)b) - first_gap_of(*(mv_rest *const *)a);
}

static bool holds(const knowledge *known, int rank, const mv_rest *rest, int owner, int fact) {
    return mv_fact_set_has(&known->sure[owner], fact) || (owner == rank && mv_fact_set_has(&rest->made, fact));
}

static bool is_answered(const knowledge *known, int rank, const mv_rest *rest, int number) {
    const mv_fact *fact = &known->facts->of[rank].items[number];
    if (fact->kind == MV_TAKES)
        return holds(known, rank, rest, fact->message->sender, fact->message->sent);
    bool is_buffered = known->buffers_all || fact->is_excused;
    if (fact->kind == MV_HAS_SENT)
        return (is_buffered && mv_is_answered_at_once(fact)) ||
               holds(known, rank, rest, fact->message->receiver, fact->message->taken);
    mv_rank_set awaited = is_buffered ? fact->part->needs : fact->part->collective->members;
    for (int member = 0; member < known->facts->ranks; member++)
        if (awaited >> member & 1 && !holds(known, rank, rest, member, fact->part->collective->entered[member]))
            return false;
    return true;
}

static bool is_forced_on(const knowledge *known, int rank, const mv_rest *rest) {
    bool all_are = true;
    for (const int *next = rest->exits; next < rest->exits + rest->length; next++) {
        if (*next == MV_END_OF_EXIT && all_are)
            return true;
        all_are = *next == MV_END_OF_EXIT || (all_are && is_answered(known, rank, rest, *next));
    }
    return false;
}

/* Later rests have brought about all that the earlier ones have in common. With `drops`, those that are ruled out on
 * the way leave the list. True if more has become sure. */
static bool learn_of(knowledge *known, int rank, bool drops) {
    mv_rests *rests = &known->rests[rank];
    mv_fact_set common = {1, {{0, known->facts->of[rank].count}}};
    int next = rests->count, kept;
    for (; next > 0 && common.count > 0 && first_gap_of(rests->items[next - 1]) < common.runs[common.count - 1].end;
         next--) {
        if (!is_forced_on(known, rank, rests->items[next - 1]))
            mv_fact_set_intersect(&common, &rests->items[next - 1]->made);
        else if (drops)
            rests->items[next - 1] = NULL;
    }
    for (kept = next; next < rests->count; next++)
        if (rests->items[next])
            rests->items[kept++] = rests->items[next];
    rests->count = kept;
    if (mv_fact_set_size(&common) <= mv_fact_set_size(&known->sure[rank]))
        return false;
    known->sure[rank] = common;
    return true;
}

/* `fixed` is a rank of which nothing more is to be learnt, or -1. */
static void spread(knowledge *known, int fixed) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int rank = 0; rank < known->facts->ranks; rank++)
            has_grown |= rank != fixed && learn_of(known, rank, fixed < 0);
    }
}

/* A server rests in its answer to one client or another, and nothing is sure of either. But each of those rests, if it
 * is supposed, forces the others to force the server on. */
static bool refute_some(const knowledge *known, int rank) {
    mv_rests *rests = &known->rests[rank];
    bool has_refuted = false;
    for (int i = rests->count - 1; i >= 0 && mv_attempt_goes_on(); i--) {
        if (first_gap_of(rests->items[i]) > mv_fact_set_next_gap(&known->sure[rank], 0))
            break;
        knowledge supposed = *known;
        supposed.sure[rank] = rests->items[i]->made;
        spread(&supposed, rank);
        if (!is_forced_on(&supposed, rank, rests->items[i]))
            continue;
        rests->items[i] = rests->items[--rests->count]; /* which has the same first gap */
        has_refuted = true;
    }
    return has_refuted;
}

bool mv_rule_out_rests(const mv_facts *facts, mv_rests *rests, bool buffers_all) {
    knowledge known = {facts, rests, .buffers_all = buffers_all};
    for (int rank = 0; rank < facts->ranks; rank++)
        if (rests[rank].count > 0)
            qsort((void *)rests[rank].items, (size_t)rests[rank].count, sizeof(void *), latest_first);
    for (;;) {
        bool is_left = false, has_refuted = false;
        spread(&known, -1);
        for (int rank = 0; rank < facts->ranks && !has_refuted; rank++) {
            is_left |= rests[rank].count > 0;
            has_refuted = refute_some(&known, rank);
        }
        if (!has_refuted)
            return !is_left;
    }
}
