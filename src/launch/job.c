#include "launch/job.h"

#include <string.h>

static void append(void *job, const void *bytes, size_t length) {
    g_string_append_len(job, bytes, (gssize)length);
}

void mv_job_add_bytes(GString *job, const char *key, const void *value, size_t length) {
    mv_wire_put(append, job, key, value, length);
}

void mv_job_add(GString *job, const char *key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mv_wire_put(append, job, key, value, strlen(value));
}

/* In one field, since each look for another passes over all. */
static void add_hosts(GString *job, const GPtrArray *hosts) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < hosts->len; i++)
        append(names, hosts->pdata[i], strlen(hosts->pdata[i]) + 1);
    mv_job_add(job, "host-count", "%u", hosts->len);
    mv_job_add_bytes(job, "hosts", names->str, names->len);
}

GString *mv_job_new(const mv_placement *placement, const char *profile) {
    GString *job = g_string_new(NULL);
    mv_job_add(job, "profile", "%s", profile);
    mv_wire_put(append, job, "placement", placement->host_of->data, placement->host_of->len * sizeof(int));
    if (placement->host_of_spare && placement->host_of_spare->len > 0)
        mv_wire_put(append, job, "spare-slots", placement->host_of_spare->data,
                    placement->host_of_spare->len * sizeof(int));
    if (placement->universe)
        mv_job_add(job, "universe", "%ld", placement->universe);
    add_hosts(job, placement->hosts);
    return job;
}
