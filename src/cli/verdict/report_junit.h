/* A check as one test case of a JUnit report. Its name is the same whatever the verdict, so CI can follow it. */
#ifndef MV_REPORT_JUNIT_H
#define MV_REPORT_JUNIT_H

#include "checker/coordinator/exploration.h"
#include "cli/verdict/check_name.h"

void mv_write_junit(const char *path, const mv_exploration *result, const mv_check_name *name, double seconds);

#endif
