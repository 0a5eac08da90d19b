#include "host/file_uses.h"

#include "base/hash.h"
#include "host/images.h"
#include "host/process.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BOTH_USES = MV_LOOKS_AT_FILE | MV_CHANGES_FILE };

/* Files go by the last part of their names. Those that share a slot count as one, which errs on the safe side. */
static unsigned char uses_by_name[1 << 16];
static bool rereads;

void mv_note_file_use(const char *path, unsigned uses) {
    if (!mv_running || !path || (strncmp(path, "/dev/", 5) == 0 && strncmp(path, "/dev/shm/", 9) != 0))
        return;
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    unsigned char *known = &uses_by_name[mv_hash_bytes(0, name, strlen(name)) % sizeof uses_by_name];
    *known |= uses;
    rereads |= *known == BOTH_USES;
}

/* gfortran's runtime opens its input for writing too, if it may. */
void mv_note_open(const char *path, int flags) {
    int mode = flags & O_ACCMODE;
    if (!mv_running || (flags & O_TMPFILE) == O_TMPFILE)
        return;
    bool changes =
        flags & (O_CREAT | O_TRUNC) || mode == O_WRONLY || (mode == O_RDWR && !mv_image_named("libgfortran.so"));
    mv_note_file_use(path,
                     (changes ? MV_CHANGES_FILE : 0) | (mode != O_WRONLY || flags & O_EXCL ? MV_LOOKS_AT_FILE : 0));
}

void mv_note_fopen(const char *path, const char *mode) {
    mv_note_file_use(path, strpbrk(mode, "+x") ? BOTH_USES : *mode == 'r' ? MV_LOOKS_AT_FILE : MV_CHANGES_FILE);
}

bool mv_host_rereads_files(void) {
    return rereads;
}

MV_EXPORT int openat(int folder, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    mv_note_open(path, flags);
    return MV_REAL(openat)(folder, path, flags, mode);
}

MV_EXPORT int openat64(int folder, const char *path, int flags, ...) __attribute__((alias("openat")));

MV_EXPORT int creat(const char *path, mode_t mode) {
    mv_note_file_use(path, MV_CHANGES_FILE);
    return MV_REAL(creat)(path, mode);
}

MV_EXPORT int creat64(const char *path, mode_t mode) __attribute__((alias("creat")));

/* Whether these succeed depends on what is there. */
#define NOTED(name, parameters, ...)       \
    MV_EXPORT int name parameters {        \
        mv_note_file_use(path, BOTH_USES); \
        return MV_REAL(name)(__VA_ARGS__); \
    }

NOTED(mkdir, (const char *path, mode_t mode), path, mode)
NOTED(unlink, (const char *path), path)
NOTED(remove, (const char *path), path)
NOTED(rename, (const char *path, const char *target), path, target)
