/* A report's path that ends in a slash is a folder, which the checks of a test suite share. */
#ifndef MV_SHARED_REPORTS_H
#define MV_SHARED_REPORTS_H

#include "cli/flags/options.h"
#include "cli/verdict/check_name.h"

/* These two take NULL for a path. */
bool mv_is_shared(const char *path);
char *mv_report_file(const char *path, const mv_check_name *name, const char *extension);

/* A check that fails before it knows its name withdraws the reports of all with its command line. `options` are those
 * of a glance. */
void mv_withdraw_shared_reports_on_failure(const mv_options *options);
/* These two call that off. The first withdraws the check's own. */
void mv_withdraw_shared_reports(const mv_options *options, const mv_check_name *name);
void mv_keep_shared_reports(void);

#endif
