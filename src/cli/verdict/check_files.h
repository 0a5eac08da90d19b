/* Where the schedules and the reports of a check go. */
#ifndef MV_CHECK_FILES_H
#define MV_CHECK_FILES_H

#include "checker/coordinator/exploration.h"
#include "cli/flags/options.h"
#include "cli/verdict/check_name.h"

/* Before the search, so that none of it is lost to a path that cannot be written. */
void mv_require_check_paths(const mv_options *options, const mv_check_name *name);
/* One for each error, whose `schedule` then names it, or is NULL if it cannot be written. The subject needs its digest.
 */
void mv_write_check_schedules(const mv_options *options, const mv_subject *subject, const mv_check_name *check,
                              const mv_findings *findings);
/* Those that --json, --junit and --sarif ask for. */
void mv_write_check_reports(const mv_options *options, const mv_subject *subject, const mv_check_name *name,
                            const mv_exploration *result, double seconds);

#endif
