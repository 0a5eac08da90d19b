/* The suites of the unit tests. */
#ifndef MV_UNIT_H
#define MV_UNIT_H

#include <CUnit/CUnit.h>

extern CU_TestInfo mv_base_tests[], mv_object_tests[], mv_matching_tests[], mv_snapshot_tests[];
extern CU_TestInfo mv_decoder_tests[], mv_run_tests[], mv_sharing_tests[];
extern CU_TestInfo mv_request_tests[], mv_collective_tests[], mv_rule_tests[], mv_strategy_tests[];

/* Fails with the name of a row of a table. */
void mv_expect_eq(const char *name, const char *what, long got, long expected);

#endif
