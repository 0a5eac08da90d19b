#include "checker/spin/retries.h"

#include "base/hash.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"

/* By branch. */
static const int numbers_of_misses[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 32, 64, 1000};

typedef struct retry {
    mv_decision made; /* branch 0 if there is none */
    int misses_left;
    bool has_other_polls;
    uint64_t key, state; /* the latter at the last miss */
} retry;

static retry *retries; /* for each rank */

void mv_retries_begin(void) {
    retries = mv_the_strategy->deviates ? MV_PER_RANK(retry) : NULL;
}

bool mv_is_tried_after(long misses) {
    for (size_t i = 0; i + 1 < MV_COUNT_OF(numbers_of_misses); i++)
        if (numbers_of_misses[i] >= misses)
            return numbers_of_misses[i] == misses;
    return false;
}

bool mv_choose_to_retry(const mv_call_record *call) {
    if (!retries || call->kind != MV_INSISTING || call->is_asleep)
        return false;
    mv_decision made = mv_choose((mv_choice){.kind = MV_CHOICE_RETRY,
                                             .alternatives = (int)MV_COUNT_OF(numbers_of_misses),
                                             .signature = mv_hash_word(mv_run.shape, (uint64_t)call->number),
                                             .rank = call->rank});
    if (made.branch)
        retries[call->rank] = (retry){made, .misses_left = numbers_of_misses[made.branch]};
    return made.branch != 0;
}

bool mv_retry_was_in_vain(const mv_wait *wait, mv_poll_hash *key_of, mv_poll_hash *state_of) {
    retry *own = retries ? &retries[mv_self->id] : NULL;
    if (!own || !own->made.branch)
        return false;
    if (key_of(wait) != own->key) {
        own->has_other_polls = true;
        own->misses_left = 0;
        return false;
    }
    if (own->misses_left > 0)
        return false;
    mv_decision made = own->made;
    own->made.branch = 0;
    if (own->state && own->state == state_of(wait))
        return true;
    if (!own->has_other_polls && made.branch + 1 < (int)MV_COUNT_OF(numbers_of_misses))
        mv_add_backtrack_points(made.node, made.branch);
    return false;
}

bool mv_retry_must_miss(void) {
    return retries && retries[mv_self->id].misses_left > 0;
}

void mv_retry_missed(const mv_wait *wait, mv_poll_hash *key_of, mv_poll_hash *state_of) {
    if (!mv_retry_must_miss())
        return;
    retry *own = &retries[mv_self->id];
    own->key = key_of(wait);
    if (--own->misses_left == 0 && own->made.node != MV_NO_NODE)
        own->state = state_of(wait);
}
