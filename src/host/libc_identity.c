/* What makes a copy a process of its own: its id, host, environment and working directory, and strtok's place. */
#include "base/kernel.h"
#include "host/files/descriptors.h"
#include "host/process.h"
#include "host/scripts/python_frames.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

MV_EXPORT pid_t getpid(void) {
    return mv_running ? MV_FIRST_PID + mv_running->id : MV_REAL(getpid)();
}

MV_EXPORT int gethostname(char *name, size_t room) {
    if (!mv_running)
        return MV_REAL(gethostname)(name, room);
    if ((size_t)snprintf(name, room, "%s", mv_hooks->host_name(mv_running->id)) < room)
        return 0;
    errno = ENAMETOOLONG;
    return -1;
}

/* NumPy calls it when it is imported, for the kernel's version. The kernel could not write to a page that is watched.
 */
MV_EXPORT int uname(struct utsname *names) {
    struct utsname real = {0};
    int result = MV_REAL(uname)(&real);
    *names = real;
    if (result == 0 && mv_running)
        snprintf(names->nodename, sizeof names->nodename, "%s",
                 (mv_python_is_importing_package() && mv_hooks->unheeded_host_name
                      ? mv_hooks->unheeded_host_name
                      : mv_hooks->host_name)(mv_running->id));
    return result;
}

MV_EXPORT char *strtok(char *text, const char *separators) {
    static char *outside_copies;
    return strtok_r(text, separators, mv_running ? &mv_running->strtok_rest : &outside_copies);
}

/* `environ` is among a copy's globals, but the C library changes the array in place, or moves it to one that it
 * keeps for itself. So a copy takes an array of its own before a change and again after it. */
static int keep_environment(int result) {
    if (!mv_running || !environ || environ == mv_running->environment)
        return result;
    size_t count = 0;
    while (environ[count])
        count++;
    environ = mv_running->environment = mv_copy(environ, (count + 1) * sizeof *environ);
    return result;
}

MV_EXPORT int setenv(const char *name, const char *value, int replace) {
    keep_environment(0);
    return keep_environment(MV_REAL(setenv)(name, value, replace));
}

MV_EXPORT int putenv(char *assignment) {
    keep_environment(0);
    return keep_environment(MV_REAL(putenv)(assignment));
}

MV_EXPORT int unsetenv(const char *name) {
    keep_environment(0);
    return MV_REAL(unsetenv)(name);
}

static int first_directory;

void mv_directory_prepare(void) {
    first_directory = mv_keep_descriptor(open(".", O_PATH | O_DIRECTORY | O_CLOEXEC));
}

/* By its real name, because there may be more copies than descriptors. */
static int note_directory(int result) {
    char path[PATH_MAX];
    if (result == 0 && mv_running && MV_KERNEL(getcwd, path, sizeof path) > 0) {
        mv_free(mv_running->directory);
        mv_running->directory = mv_copy_text(path);
    }
    return result;
}

MV_EXPORT int chdir(const char *path) {
    return note_directory(MV_REAL(chdir)(path));
}

MV_EXPORT int fchdir(int descriptor) {
    return note_directory(MV_REAL(fchdir)(descriptor));
}

void mv_directory_switch(const mv_process *from, const mv_process *to) {
    if (to && to->directory && MV_KERNEL(chdir, to->directory) == 0)
        return;
    if (from && from->directory && MV_REAL(fchdir)(first_directory) != 0)
        mv_die("cannot return to the working directory: %s", strerror(errno));
}
