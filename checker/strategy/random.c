/* Random walks. They find alternatives that come late by drawing the order of the choices, or by holding things back.
 */
#include "base/hash.h"
#include "checker/strategy/strategies.h"

enum { ODDS_OF_MANY_MISSES = 8, ODDS_OF_A_LONG_HOLD = 8, ROUNDS_OF_A_SHORT_HOLD = 12 };

static uint64_t state;

static struct {
    int odds_of_miss;
    int longest_spell; /* in choices */
    /* The spell that is under way. */
    int choices_left, rank;
    enum { STARVES, FAVOURS, IS_FAIR, MANNERS } manner;
} walk;

static int draw(int count) {
    state += 0x9e3779b97f4a7c15U;
    return (int)(mv_hash_word(0, state) % (uint64_t)count);
}

static void begin(uint64_t seed) {
    state = seed;
    walk = (typeof(walk)){.odds_of_miss = 2 << draw(3)};
    walk.longest_spell = 8 << draw(8);
}

static int draw_misses(const mv_choice *choice) {
    return draw(ODDS_OF_MANY_MISSES) ? 1 : 1 + draw(choice->alternatives - 1);
}

/* The number of an injection's ways is only a guess, so the first ones are favoured. */
static mv_decision choose_evenly(const mv_choice *choice) {
    int branch = 0;
    if (choice->kind == MV_CHOICE_RETRY)
        branch = draw(walk.odds_of_miss) ? 0 : draw_misses(choice);
    else if (choice->kind == MV_CHOICE_INJECTION)
        branch = choice->odds > 0 && draw(choice->odds) == 0 ? 1 + draw(1 + draw(choice->alternatives)) : 0;
    else if (choice->kind != MV_CHOICE_HOLD)
        branch = draw(choice->alternatives);
    return (mv_decision){branch, MV_NO_NODE};
}

const mv_strategy mv_random_strategy = {.begin = begin, .choose = choose_evenly, .deviates = true};

/* For a spell, one rank is slower than the others, or faster. */
static mv_decision choose_with_bias(const mv_choice *choice) {
    if (choice->kind != MV_CHOICE_RETRY && choice->kind != MV_CHOICE_HOLD)
        return choose_evenly(choice);
    if (--walk.choices_left < 0) {
        walk.choices_left = draw(walk.longest_spell);
        walk.rank = choice->rank;
        walk.manner = draw(MANNERS);
    }
    int branch = 0;
    bool is_slow = walk.manner == (choice->rank == walk.rank ? STARVES : FAVOURS);
    if (is_slow && draw(walk.manner == STARVES ? 4 : 2) > 0)
        branch = choice->kind == MV_CHOICE_RETRY ? draw_misses(choice)
                 : draw(ODDS_OF_A_LONG_HOLD)     ? choice->alternatives - draw(ROUNDS_OF_A_SHORT_HOLD)
                                                 : 1;
    return (mv_decision){branch, MV_NO_NODE};
}

const mv_strategy mv_biased_strategy = {.begin = begin, .choose = choose_with_bias, .deviates = true};
