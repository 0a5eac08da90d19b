#include "tests/unit/unit.h"

#include <CUnit/Basic.h>
#include <stdio.h>

void mv_expect_eq(const char *name, const char *what, long got, long expected) {
    if (got != expected)
        fprintf(stderr, "%s: %s is %ld, and should be %ld\n", name, what, got, expected);
    CU_ASSERT_EQUAL(got, expected);
}

int main(void) {
    CU_SuiteInfo suites[] = {
        {.pName = "base", .pTests = mv_base_tests},
        {.pName = "objects", .pTests = mv_object_tests},
        {.pName = "matching", .pTests = mv_matching_tests},
        {.pName = "requests", .pTests = mv_request_tests},
        {.pName = "collectives", .pTests = mv_collective_tests},
        {.pName = "rules", .pTests = mv_rule_tests},
        {.pName = "snapshots", .pTests = mv_snapshot_tests},
        {.pName = "decoder", .pTests = mv_decoder_tests},
        {.pName = "runs of files", .pTests = mv_run_tests},
        {.pName = "sharing", .pTests = mv_sharing_tests},
        {.pName = "strategies", .pTests = mv_strategy_tests},
        CU_SUITE_INFO_NULL,
    };
    if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
        return 2;
    CU_basic_run_tests();
    return CU_get_number_of_failures() > 0;
}
