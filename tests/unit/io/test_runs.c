/* Sets of runs, against a bit for each byte. */
#include "io/runs.h"
#include "tests/seeded.h"
#include "tests/unit/unit.h"

enum { BYTES = 64, ROUNDS = 20000 };

static uint64_t bits_of(mv_comb comb) {
    uint64_t bits = 0;
    for (int64_t byte = 0; byte < comb.count * comb.length; byte++)
        bits |= (uint64_t)1 << (comb.start + byte / comb.length * comb.stride + byte % comb.length);
    return bits;
}

static mv_comb draw_comb(uint64_t *state) {
    int start = mv_draw(state, 0, 30), length = mv_draw(state, 1, 3), stride = length + mv_draw(state, 1, 4);
    int count = mv_draw(state, 1, (BYTES - start - length) / stride + 1);
    return (mv_comb){start, length, count > 1 ? stride : 0, count};
}

static void test_combs_meet_at_their_first_common_byte(void) {
    uint64_t state = 1;
    for (int round = 0; round < ROUNDS; round++) {
        mv_comb a = draw_comb(&state), b = draw_comb(&state);
        mv_expect_eq("combs", "first byte", mv_combs_meet(&a, &b),
                     __builtin_ffsll((long long)(bits_of(a) & bits_of(b))) - 1);
    }
}

static mv_runs draw_runs(uint64_t *state, uint64_t *bits) {
    mv_runs runs = {0};
    uint64_t kept = *bits = 0;
    for (int start = mv_draw(state, 0, 9), length; start < BYTES - 2; start += length + 3 * mv_draw(state, 1, 4)) {
        length = mv_draw(state, 1, 2);
        mv_runs_add(&runs, start, length);
        *bits |= bits_of((mv_comb){start, length, 0, 1});
    }
    for (int i = 0; i < runs.combs.count; i++)
        kept |= bits_of(runs.combs.items[i]);
    CU_ASSERT_EQUAL(kept, *bits);
    return runs;
}

static void test_sets_keep_their_bytes_and_meet_where_those_do(void) {
    uint64_t state = 2, in_a, in_b;
    for (int round = 0; round < ROUNDS; round++) {
        mv_runs a = draw_runs(&state, &in_a), b = draw_runs(&state, &in_b);
        mv_expect_eq("sets", "meeting", mv_runs_meet(&a, &b), (in_a & in_b) != 0);
        mv_free(a.combs.items);
        mv_free(b.combs.items);
    }
}

CU_TestInfo mv_run_tests[] = {
    {"combs meet at their first common byte", test_combs_meet_at_their_first_common_byte},
    {"sets keep their bytes, and meet where those do", test_sets_keep_their_bytes_and_meet_where_those_do},
    CU_TEST_INFO_NULL,
};
