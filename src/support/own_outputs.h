/* Tells what any release of mpiverse has written from the user's own files, by how they start. */
#ifndef MV_OWN_OUTPUTS_H
#define MV_OWN_OUTPUTS_H

#include <stdbool.h>

/* JSON, JUnit, SARIF, CSV or a plot. */
bool mv_is_report(const char *path);
/* False for a regular file that holds anything but an earlier output with that role, whole or cut short. Schedules and
 * checkpoints have their own rules, and are not judged here. */
bool mv_may_replace(const char *what, const char *path);

#endif
