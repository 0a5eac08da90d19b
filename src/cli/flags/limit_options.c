#include "cli/flags/limit_options.h"

#include "cli/flags/sweep.h"
#include "launch/limits.h"
#include "support/diagnostics.h"

enum { LEAST_MEMORY = 64 << 20 };

static long size_in(const char *flag, const char *text, long least) {
    if (!text)
        return 0;
    g_autoptr(GArray) sizes = mv_sweep_of_sizes(flag, text);
    if (sizes->len != 1 || g_array_index(sizes, long, 0) < least)
        mv_refuse("%s takes one size of at least %ldMiB, like 16GiB, not '%s'", flag, least >> 20, text);
    return g_array_index(sizes, long, 0);
}

void mv_take_limits(const mv_options *options) {
    long memory = size_in("--max-memory", options->most_memory, LEAST_MEMORY);
    mv_set_limits(memory, size_in("--max-output", options->most_output, 1 << 20));
}
