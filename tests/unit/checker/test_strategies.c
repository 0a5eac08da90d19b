/* The strategies, on trees of choices with no MPI behind them. The counts are derived by hand. */
#include "base/alloc.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>

enum { ROOM = 16, SAMPLES = 4000 };

/* Makes the choices of one execution, and returns a number below 64 for its outcome. */
typedef int program(void);

typedef struct tally {
    int executions, outcomes;
    bool diverged;
    double fractions[32];
} tally;

static mv_decision choose(mv_choice_kind kind, int alternatives) {
    return mv_choose((mv_choice){kind, alternatives, .odds = 4});
}

static tally search(program *run) {
    mv_position *path = calloc(1, mv_position_bytes(&(mv_position){.depth = ROOM}));
    tally made = {0};
    uint64_t seen = 0;
    mv_path_use(path);
    for (int open = 0; open >= 0 && made.executions < (int)MV_COUNT_OF(made.fractions);) {
        mv_strategy_begin(&mv_depth_first_strategy, 0);
        seen |= (uint64_t)1 << run();
        made.diverged |= mv_path_diverged(true);
        made.fractions[made.executions++] = mv_path_fraction();
        open = mv_position_open_node(path, path->depth);
        if (open >= 0)
            mv_position_advance(path, open);
    }
    free(path);
    made.outcomes = __builtin_popcountll(seen);
    return made;
}

static int three_senders(void) {
    int first = choose(MV_CHOICE_RACE, 3).branch;
    return 2 * first + choose(MV_CHOICE_RACE, 2).branch;
}

static void races_multiply(void) {
    tally got = search(three_senders);
    CU_ASSERT_EQUAL(got.executions, 3 * 2);
    CU_ASSERT_EQUAL(got.outcomes, 3 * 2);
    for (int i = 0; i < got.executions; i++)
        CU_ASSERT_DOUBLE_EQUAL(got.fractions[i], (i + 1) / 6.0, 1e-9);
}

static int orders_and_a_poll(void) {
    return choose(MV_CHOICE_ORDER, 5).branch + 8 * (choose(MV_CHOICE_POLL, 1).branch == MV_BACKTRACK);
}

static void nothing_else_branches_by_itself(void) {
    CU_ASSERT_EQUAL(search(orders_and_a_poll).executions, 1);
}

/* A third sender shows only once the second has been taken. */
static int late_sender(void) {
    mv_decision first = choose(MV_CHOICE_RACE, 2);
    mv_add_backtrack_points(first.node, first.branch == 1);
    return first.branch == MV_BACKTRACK ? 2 + choose(MV_CHOICE_RACE, 1).branch : first.branch;
}

static void a_backtrack_point_adds_one_branch(void) {
    tally got = search(late_sender);
    CU_ASSERT_EQUAL(got.executions, 3);
    CU_ASSERT_EQUAL(got.outcomes, 3);
}

/* Two ranks with two and three points, of which one may die. */
static int one_death(void) {
    mv_decision first = choose(MV_CHOICE_INJECTION, 1);
    mv_decision second = first.branch ? (mv_decision){0, MV_NO_NODE} : choose(MV_CHOICE_INJECTION, 1);
    mv_add_backtrack_points(first.node, 2);
    mv_add_backtrack_points(second.node, 3);
    return 4 * first.branch + second.branch;
}

static void injections_add(void) {
    tally got = search(one_death);
    CU_ASSERT_EQUAL(got.executions, 1 + 2 + 3);
    CU_ASSERT_EQUAL(got.outcomes, 1 + 2 + 3);
    for (int i = 0; i < got.executions; i++)
        CU_ASSERT_DOUBLE_EQUAL(got.fractions[i], (i + 1) / 6.0, 1e-9);
}

static int forgetful(void) {
    static int runs;
    return choose(MV_CHOICE_RACE, ++runs == 1 ? 2 : 3).branch;
}

static void other_choices_after_the_same_prefix_are_noticed(void) {
    CU_ASSERT_FALSE(search(three_senders).diverged);
    CU_ASSERT_TRUE(search(forgetful).diverged);
}

static void samples_repeat_and_reach_every_outcome(void) {
    uint64_t seen = 0;
    for (long number = 0; number < SAMPLES; number++) {
        mv_sample_begin(7, number);
        int outcome = three_senders();
        mv_sample_begin(7, number);
        CU_ASSERT_EQUAL(three_senders(), outcome);
        seen |= (uint64_t)1 << outcome;
    }
    CU_ASSERT_EQUAL(seen, 0x3f);
}

static void the_random_walk_injects_at_the_odds(void) {
    int injected = 0, hopeless = 0;
    for (uint64_t seed = 0; seed < SAMPLES; seed++) {
        mv_strategy_begin(&mv_random_strategy, seed);
        injected += choose(MV_CHOICE_INJECTION, 1).branch;
        hopeless += mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, .odds = 0}).branch;
    }
    CU_ASSERT(abs(injected - SAMPLES / 4) < SAMPLES / 40);
    CU_ASSERT_EQUAL(hopeless, 0);
}

CU_TestInfo mv_strategy_tests[] = {
    {"races multiply", races_multiply},
    {"nothing else branches by itself", nothing_else_branches_by_itself},
    {"a backtrack point adds one branch", a_backtrack_point_adds_one_branch},
    {"injections add", injections_add},
    {"other choices after the same prefix are noticed", other_choices_after_the_same_prefix_are_noticed},
    {"samples repeat, and reach every outcome", samples_repeat_and_reach_every_outcome},
    {"the random walk injects at the odds", the_random_walk_injects_at_the_odds},
    CU_TEST_INFO_NULL,
};
