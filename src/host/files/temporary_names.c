/* Temporary names that differ between copies, but not between runs. Exclusive creation keeps runs apart. */
#include "host/layer/layer.h"
#include "host/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum { LETTERS = 6, MOST_TRIES = 100000 };

static void draw_letters(char *letters) {
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    unsigned char drawn[LETTERS] = {0};
    if (getrandom(drawn, sizeof drawn, 0) == sizeof drawn)
        for (int i = 0; i < LETTERS; i++)
            letters[i] = alphabet[drawn[i] % (sizeof alphabet - 1)];
}

/* With O_DIRECTORY it makes a folder. */
static int create(char *pattern, int suffix, int flags) {
    size_t length = strlen(pattern);
    char *letters = suffix >= 0 && length >= (size_t)suffix + LETTERS ? pattern + length - suffix - LETTERS : NULL;
    int result = -1, kept_errno = errno;
    errno = letters && strspn(letters, "X") >= LETTERS ? EEXIST : EINVAL;
    for (int tries = 0; letters && result < 0 && errno == EEXIST && tries < MOST_TRIES; tries++) {
        draw_letters(letters);
        result = flags & O_DIRECTORY ? mkdir(pattern, S_IRWXU)
                                     : open(pattern, (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, 0600);
    }
    errno = result < 0 ? errno : kept_errno;
    return result;
}

MV_EXPORT int mkostemps(char *pattern, int suffix, int flags) {
    return mv_running ? create(pattern, suffix, flags) : MV_REAL(mkostemps)(pattern, suffix, flags);
}

MV_EXPORT int mkostemp(char *pattern, int flags) {
    return mkostemps(pattern, 0, flags);
}

MV_EXPORT int mkstemps(char *pattern, int suffix) {
    return mkostemps(pattern, suffix, 0);
}

MV_EXPORT int mkstemp(char *pattern) {
    return mkostemps(pattern, 0, 0);
}

MV_EXPORT int mkostemps64(char *pattern, int suffix, int flags) __attribute__((alias("mkostemps")));
MV_EXPORT int mkostemp64(char *pattern, int flags) __attribute__((alias("mkostemp")));
MV_EXPORT int mkstemps64(char *pattern, int suffix) __attribute__((alias("mkstemps")));
MV_EXPORT int mkstemp64(char *pattern) __attribute__((alias("mkstemp")));

MV_EXPORT char *mkdtemp(char *pattern) {
    if (!mv_running)
        return MV_REAL(mkdtemp)(pattern);
    return create(pattern, 0, O_DIRECTORY) == 0 ? pattern : NULL;
}

/* The calls that only pick a name have no such guard, so they are repeatable only where files are private. */
static char *redraw(char *name) {
    struct stat status;
    int kept_errno = errno;
    if (!name || !*name || !mv_running || !*mv_layer.root)
        return name;
    do
        draw_letters(name + strlen(name) - LETTERS);
    while (lstat(name, &status) == 0);
    errno = kept_errno;
    return name;
}

/* The C library's buffer would be shared. */
MV_EXPORT char *tmpnam(char room[L_tmpnam]) {
    return redraw(MV_REAL(tmpnam)(room || !mv_running ? room : mv_alloc(L_tmpnam)));
}

MV_EXPORT char *tempnam(const char *folder, const char *prefix) {
    return redraw(MV_REAL(tempnam)(folder, prefix));
}

MV_EXPORT char *mktemp(char *pattern) {
    return redraw(MV_REAL(mktemp)(pattern));
}
