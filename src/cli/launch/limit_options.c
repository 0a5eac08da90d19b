#include "cli/launch/limit_options.h"

#include "cli/base/diagnostics.h"
#include "cli/base/sweep.h"
#include "cli/launch/job.h"

#include <string.h>
#include <unistd.h>

enum { LEAST_MEMORY = 64 << 20, USUAL_OUTPUT_KEPT = 16 << 20, OUTPUTS_KEPT = 16 };

static long most_memory, most_output;

static long size_in(const char *flag, const char *text, long least) {
    if (!text)
        return 0;
    g_autoptr(GArray) sizes = mv_sweep_of_sizes(flag, text);
    if (sizes->len != 1 || g_array_index(sizes, long, 0) < least)
        mv_refuse("%s takes one size of at least %ldMiB, like 16GiB, not '%s'", flag, least >> 20, text);
    return g_array_index(sizes, long, 0);
}

void mv_take_limits(const mv_options *options) {
    most_memory = size_in("--max-memory", options->most_memory, LEAST_MEMORY);
    most_output = size_in("--max-output", options->most_output, 1 << 20);
}

void mv_set_limits(long memory, long output) {
    most_memory = memory;
    most_output = output;
}

size_t mv_most_outcome_bytes(void) {
    return OUTPUTS_KEPT * (size_t)(most_output ? most_output : USUAL_OUTPUT_KEPT);
}

/* A container or a batch job may have less than the machine, through its control group or one above that. */
static guint64 memory_at_hand(void) {
    guint64 bytes = (guint64)sysconf(_SC_PHYS_PAGES) * (guint64)sysconf(_SC_PAGESIZE);
    g_autofree char *groups = NULL;
    char *group = g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL) ? strstr(groups, "0::/") : NULL;
    g_autofree char *folder = group ? g_strndup(group + 3, strcspn(group + 3, "\n")) : NULL;
    for (bool is_top = !folder; !is_top;) {
        g_autofree char *path = g_strconcat("/sys/fs/cgroup", folder, "/memory.max", NULL), *text = NULL;
        if (g_file_get_contents(path, &text, NULL, NULL) && g_ascii_isdigit(*text))
            bytes = MIN(bytes, g_ascii_strtoull(text, NULL, 10));
        is_top = !*folder;
        if (!is_top)
            *strrchr(folder, '/') = '\0';
    }
    return bytes;
}

void mv_job_add_limits(GString *job) {
    if (most_memory)
        mv_job_add(job, "most-memory", "%ld", most_memory);
    else
        mv_job_add(job, "usual-memory", "%lu", memory_at_hand() / 2);
    if (most_output)
        mv_job_add(job, "most-output", "%ld", most_output);
    mv_job_add(job, "most-kept", "%ld", most_output ? most_output : USUAL_OUTPUT_KEPT);
}
