/* A check as one run of a SARIF 2.1.0 log, in the subset that GitHub's code scanning reads. */
#ifndef MV_REPORT_SARIF_H
#define MV_REPORT_SARIF_H

#include "checker/coordinator/exploration.h"
#include "cli/verdict/check_name.h"

/* `is_one_of_many` gives the run a category, without which logs cannot be uploaded together. */
void mv_write_sarif(const char *path, const mv_exploration *result, const mv_check_name *name, const char *program,
                    bool is_one_of_many);

#endif
