/* Processes that outlast a program, such as a filter from popen that was never closed, may have work left on its files.
 * It is all in this header because both the launcher and the library need it. */
#ifndef MV_LEFTOVERS_H
#define MV_LEFTOVERS_H

#include "base/children.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* They are waited for in steps, until all have been idle for a second; but for no more than a minute. */
enum { MV_LEFTOVER_STEP_MICROSECONDS = 10000, MV_IDLE_STEPS = 100, MV_MOST_LEFTOVER_STEPS = 6000 };

typedef struct mv_leftovers {
    struct stat output[2]; /* to hold stdout or stderr open is not to be at work */
    int steps, idle_steps;
} mv_leftovers;

static inline mv_leftovers mv_leftovers_new(void) {
    mv_leftovers left = {0};
    fstat(STDOUT_FILENO, &left.output[0]);
    fstat(STDERR_FILENO, &left.output[1]);
    return left;
}

/* 0 if there is no such process. */
static inline pid_t mv_parent_of(pid_t process, char *state) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", process);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length < 0 ? 0 : length] = '\0';
    const char *end_of_name = strrchr(text, ')');
    if (!end_of_name)
        return 0;
    *state = end_of_name[2];
    return (pid_t)strtol(end_of_name + 3, NULL, 10);
}

static inline bool mv_writes_to_a_file(const mv_leftovers *left, pid_t process) {
    char path[64];
    bool writes = false;
    snprintf(path, sizeof path, "/proc/%d/fd", process);
    DIR *links = opendir(path);
    for (const struct dirent *entry; links && !writes && (entry = readdir(links));) {
        struct stat link, file;
        if (fstatat(dirfd(links), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) != 0 || !(link.st_mode & S_IWUSR) ||
            fstatat(dirfd(links), entry->d_name, &file, 0) != 0)
            continue;
        writes = S_ISREG(file.st_mode) && file.st_nlink > 0;
        for (int i = 0; i < 2; i++)
            writes &= file.st_dev != left->output[i].st_dev || file.st_ino != left->output[i].st_ino;
    }
    if (links)
        closedir(links);
    return writes;
}

static inline bool mv_is_leftover_at_work(const mv_leftovers *left, pid_t process) {
    char state = 0, ignored;
    pid_t ancestor = mv_parent_of(process, &state);
    while (ancestor > 0 && !mv_has_child(P_PID, (id_t)process) && !mv_has_child(P_PID, (id_t)ancestor))
        ancestor = mv_parent_of(ancestor, &ignored);
    return ancestor > 0 && (state == 'R' || state == 'D' || mv_writes_to_a_file(left, process));
}

/* For a subreaper. Reaps those that have ended, and says whether to wait another step for the rest. */
static inline bool mv_awaits_leftovers(mv_leftovers *left) {
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    if (!mv_has_child(P_ALL, 0))
        return false;
    DIR *processes = opendir("/proc");
    left->idle_steps++;
    for (const struct dirent *entry; processes && left->idle_steps > 0 && (entry = readdir(processes));)
        if (mv_is_leftover_at_work(left, (pid_t)strtol(entry->d_name, NULL, 10)))
            left->idle_steps = 0;
    if (processes)
        closedir(processes);
    return left->idle_steps < MV_IDLE_STEPS && ++left->steps < MV_MOST_LEFTOVER_STEPS;
}

#endif
