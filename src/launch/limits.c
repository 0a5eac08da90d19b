#include "launch/limits.h"

#include "launch/job.h"

#include <string.h>
#include <unistd.h>

enum { USUAL_OUTPUT_KEPT = 16 << 20, OUTPUTS_KEPT = 16 };

static long most_memory, most_output;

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
