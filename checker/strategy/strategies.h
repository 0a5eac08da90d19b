/* The strategies that there are, and the one that the running execution follows. */
#ifndef MV_STRATEGIES_H
#define MV_STRATEGIES_H

#include "checker/strategy/strategy.h"

/* Those that take turns, a sample each, once a search is seen to be too large to finish. X(name) stands for
 * mv_name_strategy, and one that is listed twice has two turns. */
/* clang-format off */
#define MV_SAMPLING_STRATEGIES(X) \
    X(hasty) \
    X(random) \
    X(hasty) \
    X(biased) \
    /* clang-format on */

#define MV_DECLARE_STRATEGY(name) extern const mv_strategy mv_##name##_strategy;
MV_SAMPLING_STRATEGIES(MV_DECLARE_STRATEGY)
/* Always branch 0, which is what a replay falls back on. */
extern const mv_strategy mv_default_strategy;
/* The default schedule: the same, but polls wait until they can succeed. */
extern const mv_strategy mv_eager_strategy;

extern const mv_strategy *mv_the_strategy;

void mv_strategy_begin(const mv_strategy *strategy, uint64_t seed);
/* Begins the sample with that number. */
void mv_sample_begin(uint64_t seed, long number);

static inline mv_decision mv_choose(mv_choice choice) {
    return mv_the_strategy->choose(&choice);
}

#endif
