/* How the launcher ends: after a signal that asks it to, and when its own output is lost. */
#ifndef MV_SIGNALS_H
#define MV_SIGNALS_H

#include <stdbool.h>
#include <sys/types.h>

/* From now on a closed pipe or a limit on file sizes makes a write fail, and a failed write to stdout or stderr makes
 * the exit status MV_STATUS_BAD_INPUT. */
void mv_guard_streams(void);
/* Until mv_await_reaper, SIGINT, SIGTERM and SIGHUP are noted, and passed on to a reaper. Under a debugger
 * SIGINT is not meant for the launcher. */
void mv_catch_interruptions(pid_t reaper, bool under_debugger);
/* In place of mv_await_reaper, where the reaper was given as 0. */
void mv_release_interruptions(void);
/* Returns its wait status. */
int mv_await_reaper(void);
/* The next reaper is also asked to stop after so long, unless that is 0. That counts as SIGALRM. */
void mv_interrupt_after(double seconds);
/* The latest signal that has been noted, or 0. If that is SIGTERM or SIGHUP, the launcher dies of it when it exits. */
int mv_interruption(void);
/* Makes it die of SIGINT too. */
void mv_die_of_any_interruption(void);

#endif
