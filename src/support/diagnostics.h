/* The launcher's own words, and its exit statuses. */
#ifndef MV_DIAGNOSTICS_H
#define MV_DIAGNOSTICS_H

#include <glib.h>

enum { MV_STATUS_FINE, MV_STATUS_FINDING, MV_STATUS_BAD_INPUT, MV_STATUS_NO_VERDICT };

/* Prints one sentence, and exits with MV_STATUS_BAD_INPUT. */
_Noreturn void mv_refuse(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Refuses with "path:line: " in front, on one line whatever the arguments hold. */
_Noreturn void mv_refuse_at(const char *path, long line, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Once for each text, though `predict` reads its inputs for each number of ranks and each model. */
void mv_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
void mv_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
