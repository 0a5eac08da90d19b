#include "checker/files/watching.h"

#include "checker/explore/again.h"
#include "checker/state.h"
#include "host/files/observer.h"

#include <string.h>

static bool ends_in(const char *path, const char *suffix) {
    return strlen(path) >= strlen(suffix) && strcmp(path + strlen(path) - strlen(suffix), suffix) == 0;
}

bool mv_is_coverage_data(const char *path) {
    return ends_in(path, ".gcda") || ends_in(path, ".profraw");
}

void mv_require_watching(void) {
    mv_search->must_watch_files = true;
    if (!mv_watches_files)
        mv_run_again();
}

bool mv_watching_begin(void) {
    return mv_search->must_watch_files || !mv_search->has_run_out;
}
