/* A report that an earlier command has left must not pass for that of one that fails or is killed, so it goes first.
 */
#ifndef MV_STALE_REPORTS_H
#define MV_STALE_REPORTS_H

#include "cli/flags/options.h"

/* Notes the inputs that a command line names, and withdraws the reports that it names. If a schedule or a checkpoint
 * has yet to tell of more inputs, that waits for mv_withdraw_named_reports or for the launcher's exit. */
void mv_take_named_files(const mv_options *options);
void mv_withdraw_named_reports(void);
/* For a process that leaves the reports to another. */
void mv_keep_named_reports(void);
/* Removes the file if it is a report of mpiverse's, and no input. */
void mv_withdraw_report(const char *path);

#endif
