#include "host/files/patterns.h"

#include "host/process.h"

#include <glob.h>
#include <string.h>

const char *mv_pattern_of_listings;

MV_EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found) {
    const char *slash = strrchr(pattern, '/'), *last = slash ? slash + 1 : pattern;
    bool is_plain = !(flags & (GLOB_BRACE | GLOB_NOESCAPE | GLOB_ALTDIRFUNC)) && !on_error &&
                    pattern + strcspn(pattern, "*?[") >= last;
    mv_pattern_of_listings = is_plain ? last : NULL;
    int result = MV_REAL(glob)(pattern, flags, on_error, found);
    mv_pattern_of_listings = NULL;
    return result;
}

MV_EXPORT int glob64(const char *pattern, int flags, int (*on_error)(const char *, int), glob64_t *found) {
    return glob(pattern, flags, on_error, (glob_t *)found);
}
