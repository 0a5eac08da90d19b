/* Takes every default, but lets each poll wait until it can succeed. */
#include "checker/strategy/strategies.h"

static void begin(uint64_t seed) {
    (void)seed;
}

static mv_decision choose(const mv_choice *choice) {
    return (mv_decision){choice->kind == MV_CHOICE_POLL ? MV_BACKTRACK : 0, MV_NO_NODE};
}

const mv_strategy mv_eager_strategy = {.begin = begin, .choose = choose};
