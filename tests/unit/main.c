#include "tests/unit/unit.h"

#include <CUnit/Basic.h>

int main(void) {
    CU_SuiteInfo suites[] = {
        {.pName = "base", .pTests = mv_base_tests},
        {.pName = "objects", .pTests = mv_object_tests},
        {.pName = "matching", .pTests = mv_matching_tests},
        {.pName = "snapshots", .pTests = mv_snapshot_tests},
        CU_SUITE_INFO_NULL,
    };
    if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
        return 2;
    CU_basic_run_tests();
    return CU_get_number_of_failures() > 0;
}
