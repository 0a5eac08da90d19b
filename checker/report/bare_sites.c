#include "checker/report/bare_sites.h"

#include "checker/files/watching.h"
#include "checker/graph/records.h"
#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "host/host.h"
#include "mpi_model/call.h"

static bool is_bare(const void *site) {
    for (int i = 0; i < mv_search->bare_site_count; i++)
        if (mv_search->bare_sites[i] == site)
            return true;
    return false;
}

void mv_bare_sites_add(const mv_finding *finding) {
    int before = mv_search->bare_site_count;
    if (finding->kind != MV_BUFFER_RACE || mv_settings.replays || !mv_self || !mv_self->call || mv_host_is_visiting())
        return;
    for (int i = 0; i < finding->locations.count; i++) {
        const void *site = finding->locations.items[i].origin.site;
        if (site && !is_bare(site) && mv_search->bare_site_count < (int)MV_COUNT_OF(mv_search->bare_sites))
            mv_search->bare_sites[mv_search->bare_site_count++] = site;
    }
    if (mv_search->bare_site_count > before)
        mv_run_again();
}

bool mv_site_is_bare(void) {
    return mv_self->call && is_bare(mv_self->call->origin.site);
}

bool mv_choose_to_bare(void) {
    int number = mv_run.threads[mv_self->id].patterns++;
    bool bares = mv_settings.replays ? mv_schedule_line(MV_LINE_BARE, mv_self->id, number) != NULL : mv_site_is_bare();
    if (bares)
        MV_PUSH(mv_run.bared, (mv_bared){mv_self->id, number});
    return bares;
}
