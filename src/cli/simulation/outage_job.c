#include "cli/simulation/outage_job.h"

#include "launch/job.h"

#include <math.h>

static double first_outage(const mv_time_profile *states) {
    for (guint i = 0; i < states->events->len; i++)
        if (g_array_index(states->events, mv_profile_event, i).value == 0)
            return g_array_index(states->events, mv_profile_event, i).time;
    return INFINITY;
}

/* The engine gets only the events that change something. */
static void add_link(GString *job, const mv_profile_use *use) {
    const GArray *events = use->profile->events;
    g_autoptr(GString) numbers = g_string_new(NULL);
    g_string_printf(numbers, "%ld %a", use->line, use->profile->period);
    for (guint i = 0; i < events->len; i++) {
        const mv_profile_event *each = &g_array_index(events, mv_profile_event, i);
        if (i == 0 || (each->value > 0) != (each[-1].value > 0))
            g_string_append_printf(numbers, " %a %d", each->time, each->value > 0);
    }
    mv_job_add(job, "failing-link", "%s", use->name);
    mv_job_add(job, "link-states", "%s", numbers->str);
}

void mv_job_add_outages(GString *job, const mv_placement *placement) {
    const GArray *uses = placement->platform->profiles;
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; uses->len > 0 && i < placement->hosts->len; i++)
        g_hash_table_insert(used, placement->hosts->pdata[i], &placement->hosts->pdata[i]);
    for (guint i = 0; i < uses->len; i++) {
        const mv_profile_use *use = &g_array_index(uses, mv_profile_use, i);
        void **host = g_hash_table_lookup(used, use->name);
        if (use->kind == MV_OF_STATE && use->is_link)
            add_link(job, use);
        else if (use->kind == MV_OF_STATE && host && isfinite(first_outage(use->profile)))
            mv_job_add(job, "host-off", "%td %a", host - placement->hosts->pdata, first_outage(use->profile));
    }
}
