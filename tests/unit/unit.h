/* The suites of the unit tests. */
#ifndef MV_UNIT_H
#define MV_UNIT_H

#include <CUnit/CUnit.h>

extern CU_TestInfo mv_base_tests[], mv_object_tests[], mv_matching_tests[], mv_snapshot_tests[];

#endif
