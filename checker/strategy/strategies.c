#include "checker/strategy/strategies.h"

#include "base/alloc.h"
#include "base/hash.h"

const mv_strategy *mv_the_strategy;

static void begin_nothing(uint64_t seed) {
    (void)seed;
}

static mv_decision choose_default(const mv_choice *choice) {
    (void)choice;
    return (mv_decision){0, MV_NO_NODE};
}

const mv_strategy mv_default_strategy = {.begin = begin_nothing, .choose = choose_default, .misses_first = true};
const mv_strategy mv_eager_strategy = {.begin = begin_nothing, .choose = choose_default};

void mv_strategy_begin(const mv_strategy *strategy, uint64_t seed) {
    mv_the_strategy = strategy;
    strategy->begin(seed);
}

#define ADDRESS_OF(name) &mv_##name##_strategy,

void mv_sample_begin(uint64_t seed, long number) {
    static const mv_strategy *const samplers[] = {MV_SAMPLING_STRATEGIES(ADDRESS_OF)};
    mv_strategy_begin(samplers[(size_t)number % MV_COUNT_OF(samplers)],
                      mv_hash_word(mv_hash_word(0, seed), (uint64_t)number));
}
