/* A process between the launcher and a command, which sees to it that nothing outlives them: not a daemon that the
 * command has started, and not the command when the launcher is killed. To the launcher it is the command: it passes
 * signals on, and ends as the command has ended. SIGKILL ends the reaper and the command, but no daemon. */
#ifndef MV_REAPER_H
#define MV_REAPER_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct mv_reaping {
    pid_t launcher;
    int stop_signal;        /* what the command gets when the reaper gets SIGINT or SIGTERM */
    double seconds_to_stop; /* and how long it then has */
    bool apart;             /* the command gets a session of its own, and is asked to stop even with no launcher left */
    void (*clean_up)(void); /* optional; for when the launcher has been killed */
} mv_reaping;

/* Between fork and exec. The caller becomes the reaper, and the function returns in a child of it. */
void mv_fork_under_reaper(const mv_reaping *reaping);
/* For the launcher. The reaper is not reaped, so that its id stays its own. */
bool mv_reaper_has_exited(pid_t reaper);
/* The clock of the deadlines here. */
double mv_monotonic_seconds(void);

#endif
