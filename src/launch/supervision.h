/* Runs a command that may hang, or leave processes behind. */
#ifndef MV_SUPERVISION_H
#define MV_SUPERVISION_H

#include <glib.h>
#include <stdbool.h>

typedef struct mv_supervised {
    GString *output; /* its stdout; its stderr is the launcher's */
    bool timed_out;
    int interruption; /* a signal that the launcher has got meanwhile, and should now die of; or 0 */
    int wait_status;
} mv_supervised;

/* Once the output matches the regular expression `last_words`, which may be NULL, the command has only a moment left.
 * One that runs out of time is ended. If the launcher is killed meanwhile, another process calls `clean_up`. */
mv_supervised mv_supervise(char **command, double seconds, const char *last_words, void (*clean_up)(void));

#endif
