#include "sim/sharing.h"
#include "tests/seeded.h"
#include "tests/unit/unit.h"

enum { RESOURCES = 12, CONSUMERS = 40, MOST_USES = 3 };

typedef struct user {
    mv_consumer consumer;
    mv_use uses[MOST_USES];
    double bound; /* as it was given */
    bool is_in;
} user;

static mv_resource resources[RESOURCES];
static user users[CONSUMERS];
static int changes;

static void count_change(mv_consumer *consumer, double rate) {
    (void)consumer, (void)rate;
    changes++;
}

/* Few values, so that many levels tie; or many, which lie powers of ten apart. */
static double draw_value(uint64_t *seed, bool ties) {
    return ties ? mv_draw(seed, 1, 2) : (double)mv_draw(seed, 1, 99) * (1 << 3 * mv_draw(seed, 0, 4));
}

static void join(user *added, uint64_t *seed, bool ties) {
    *added = (user){.bound = mv_draw(seed, 0, 3) ? INFINITY : draw_value(seed, ties) / 8, .is_in = true};
    added->consumer = (mv_consumer){draw_value(seed, ties), added->bound, .uses = added->uses,
                                    .use_count = mv_draw(seed, 1, MOST_USES)};
    for (int i = 0, at = mv_draw(seed, 0, RESOURCES - 1); i < added->consumer.use_count; i++, at += mv_draw(seed, 1, 4))
        added->uses[i] = (mv_use){&resources[at % RESOURCES], .weight = mv_draw(seed, 0, 3) ? 1 : 0.05};
    mv_sharing_join(&added->consumer);
}

/* Rates are max-min fair if they fit, and each is at its bound or has the highest level on some full resource. */
static bool is_fair(void) {
    double loads[RESOURCES] = {0}, highest[RESOURCES] = {0};
    for (const user *each = users; each < users + CONSUMERS; each++) {
        for (int i = 0; each->is_in && i < each->consumer.use_count; i++) {
            ptrdiff_t at = each->uses[i].resource - resources;
            loads[at] += each->uses[i].weight * each->consumer.rate;
            highest[at] = MV_MAX(highest[at], each->consumer.rate / each->consumer.share);
        }
    }
    for (const user *each = users; each < users + CONSUMERS; each++) {
        bool is_held = !each->is_in || fabs(each->consumer.rate / each->bound - 1) < 1e-9;
        for (int i = 0; each->is_in && i < each->consumer.use_count; i++) {
            ptrdiff_t at = each->uses[i].resource - resources;
            if (loads[at] > resources[at].capacity * (1 + 1e-9) || each->consumer.rate > each->bound * (1 + 1e-9))
                return false;
            is_held |= loads[at] > resources[at].capacity * (1 - 1e-9) &&
                       each->consumer.rate / each->consumer.share > highest[at] * (1 - 1e-9);
        }
        if (!is_held)
            return false;
    }
    return true;
}

static void toggle(user *drawn, uint64_t *seed, bool ties) {
    if (drawn->is_in) {
        mv_sharing_leave(&drawn->consumer);
        drawn->is_in = false;
    } else {
        join(drawn, seed, ties);
    }
}

static void rates_stay_fair_as_consumers_come_and_go(void) {
    for (uint64_t round = 0, seed = 1; round < 40; round++) {
        bool ties = round % 2;
        int unfair = 0;
        for (int i = 0; i < RESOURCES; i++)
            resources[i] = (mv_resource){.capacity = draw_value(&seed, ties)};
        for (int step = 0; step < 300; step++) {
            for (int batch = 1 << mv_draw(&seed, 0, 4); batch > 0; batch--)
                toggle(&users[mv_draw(&seed, 0, CONSUMERS - 1)], &seed, ties);
            mv_sharing_settle(count_change);
            unfair += !is_fair();
        }
        CU_ASSERT_EQUAL(unfair, 0);
        for (user *each = users; each < users + CONSUMERS; each++)
            if (each->is_in)
                toggle(each, &seed, ties);
        mv_sharing_settle(count_change);
    }
    CU_ASSERT(changes > 0);
}

CU_TestInfo mv_sharing_tests[] = {
    {"rates stay fair as consumers come and go", rates_stay_fair_as_consumers_come_and_go},
    CU_TEST_INFO_NULL,
};
