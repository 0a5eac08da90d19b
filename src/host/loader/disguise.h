/* The dynamic linker loads no executable as a library, so it is given an edited copy. */
#ifndef MV_DISGUISE_H
#define MV_DISGUISE_H

#include <stdbool.h>

typedef struct mv_disguise {
    int descriptor;
    const char *flaw; /* if there is no copy: what kind of file it is instead */
    bool is_fixed;    /* it is linked for a fixed address, where the dynamic linker tries first */
} mv_disguise;

/* `path` is absolute, and has no links. */
mv_disguise mv_disguise_executable(const char *path);

#endif
