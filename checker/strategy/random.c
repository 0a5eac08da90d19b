/* A random walk. It finds alternatives that come late by drawing the order of the choices. */
#include "base/hash.h"
#include "checker/strategy/strategies.h"

static uint64_t state;

static void begin(uint64_t seed) {
    state = seed;
}

static int draw(int count) {
    state += 0x9e3779b97f4a7c15U;
    return (int)(mv_hash_word(0, state) % (uint64_t)count);
}

/* The number of an injection's ways is only a guess, so the first ones are favoured. */
static int branch_of(const mv_choice *choice) {
    switch (choice->kind) {
    case MV_CHOICE_POLL:
        return draw(2) ? 0 : MV_BACKTRACK;
    case MV_CHOICE_INJECTION:
        return choice->odds > 0 && draw(choice->odds) == 0 ? 1 + draw(1 + draw(choice->alternatives)) : 0;
    default:
        return draw(choice->alternatives);
    }
}

static mv_decision choose(const mv_choice *choice) {
    return (mv_decision){branch_of(choice), MV_NO_NODE};
}

const mv_strategy mv_random_strategy = {.begin = begin, .choose = choose};
