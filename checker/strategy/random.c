/* Random walks. They find alternatives that come late by drawing the order of the choices, or by holding things back.
 */
#include "base/hash.h"
#include "checker/strategy/strategies.h"

/* A long hold costs as much as many short executions, so few walks have any. */
enum { ODDS_OF_MANY_MISSES = 8, ODDS_OF_LONG_HOLDS = 16, ODDS_OF_A_LONG_HOLD = 16 };
/* In haste. A poll must wait now and then, or a loop that makes other calls in each lap would let no other rank run. */
enum { ODDS_OF_AN_EARLY_MATCH = 16, ODDS_OF_ANOTHER_RANK = 16, ODDS_OF_WAITING = 128, ODDS_OF_INJECTIONS = 3 };

static uint64_t state;

static struct {
    int odds_of_miss;
    bool has_long_holds;
    int longest_short_hold;
    int longest_spell; /* in choices */
    /* The spell that is under way. */
    int choices_left, rank;
    uint64_t lot;
    enum { STARVES, FAVOURS, SLOWS_SOME, MANNERS = SLOWS_SOME + 3 } manner;
} walk;

static int draw(int count) {
    state += 0x9e3779b97f4a7c15U;
    return (int)(mv_hash_word(0, state) % (uint64_t)count);
}

static void begin(uint64_t seed) {
    state = seed;
    walk = (typeof(walk)){.odds_of_miss = 2 << draw(3)};
    walk.has_long_holds = draw(ODDS_OF_LONG_HOLDS) == 0;
    walk.longest_short_hold = 4 << draw(3);
    walk.longest_spell = 32 << draw(6);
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

static int draw_hold(const mv_choice *choice) {
    return walk.has_long_holds && draw(ODDS_OF_A_LONG_HOLD) == 0 ? 1
                                                                 : choice->alternatives - draw(walk.longest_short_hold);
}

static bool is_slow(int rank) {
    if (walk.manner >= SLOWS_SOME)
        return mv_hash_word(walk.lot, (uint64_t)rank) % 2 == 0;
    return (rank == walk.rank) == (walk.manner == STARVES);
}

/* For a spell, one rank is faster than the others, or one or half of them are slower. */
static mv_decision choose_with_bias(const mv_choice *choice) {
    if (choice->kind != MV_CHOICE_RETRY && choice->kind != MV_CHOICE_HOLD)
        return choose_evenly(choice);
    if (--walk.choices_left < 0) {
        walk.choices_left = draw(walk.longest_spell);
        walk.rank = choice->rank;
        walk.lot = state;
        walk.manner = draw(MANNERS);
    }
    int branch = 0;
    if (is_slow(choice->rank) && choice->kind == MV_CHOICE_HOLD)
        branch = draw(2) ? draw_hold(choice) : 0;
    else if (is_slow(choice->rank))
        branch = draw(2 * walk.odds_of_miss) ? 0 : draw_misses(choice);
    return (mv_decision){branch, MV_NO_NODE};
}

const mv_strategy mv_biased_strategy = {.begin = begin, .choose = choose_with_bias, .deviates = true};

/* The ranks run as far ahead as they can. So a wildcard has all messages of a step to choose from, and each of their
 * orders is as likely as the next, however far apart they were sent. */
static mv_decision choose_in_haste(const mv_choice *choice) {
    if (choice->kind == MV_CHOICE_HURRY)
        return (mv_decision){draw(ODDS_OF_WAITING) != 0, MV_NO_NODE};
    if (choice->kind == MV_CHOICE_ORDER && choice->alternatives == 2)
        return (mv_decision){draw(ODDS_OF_AN_EARLY_MATCH) != 0, MV_NO_NODE};
    if (choice->kind == MV_CHOICE_ORDER) {
        if (walk.rank >= choice->alternatives || draw(ODDS_OF_ANOTHER_RANK) == 0)
            walk.rank = draw(choice->alternatives);
        return (mv_decision){walk.rank, MV_NO_NODE};
    }
    if (choice->kind == MV_CHOICE_INJECTION && draw(ODDS_OF_INJECTIONS) != 0)
        return (mv_decision){0, MV_NO_NODE};
    return choose_evenly(choice);
}

const mv_strategy mv_hasty_strategy = {.begin = begin, .choose = choose_in_haste, .deviates = true, .hurries = true};
