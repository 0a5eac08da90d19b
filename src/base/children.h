/* Ending what a process has started. It is all in this header because both the launcher and the library need it. */
#ifndef MV_CHILDREN_H
#define MV_CHILDREN_H

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>

/* Only a child can be waited for, and its id stays its own until it is reaped. */
static inline bool mv_has_child(idtype_t kind, id_t id) {
    siginfo_t info;
    return waitid(kind, id, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* Kills and reaps the children. In a subreaper their children take their place, so this ends all descendants. */
static inline void mv_end_children(void) {
    for (bool has_killed = true; has_killed && mv_has_child(P_ALL, 0);) {
        DIR *processes = opendir("/proc");
        has_killed = false;
        for (const struct dirent *entry; processes && (entry = readdir(processes));) {
            pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
            siginfo_t info;
            if (pid > 0 && mv_has_child(P_PID, (id_t)pid) && kill(pid, SIGKILL) == 0)
                has_killed |= waitid(P_PID, (id_t)pid, &info, WEXITED) == 0;
        }
        if (processes)
            closedir(processes);
    }
}

#endif
