#include "checker/report/bare_sites.h"

#include "checker/explore/again.h"
#include "checker/graph/records.h"
#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "host/host.h"
#include "mpi_model/call.h"

enum { MOST_SITES = MV_COUNT_OF(mv_search->bare_sites) };
_Static_assert(MOST_SITES <= 64, "each has a bit of a word");

/* Its place in the list, or the length of that. */
static int place_of(const void *site) {
    int place = 0;
    while (place < mv_search->bare_site_count && mv_search->bare_sites[place] != site)
        place++;
    return place;
}

static void add(const void *site) {
    if (site && place_of(site) == mv_search->bare_site_count && mv_search->bare_site_count < MOST_SITES)
        mv_search->bare_sites[mv_search->bare_site_count++] = site;
}

void mv_bare_sites_add(const mv_finding *finding) {
    int before = mv_search->bare_site_count;
    if (finding->kind != MV_BUFFER_RACE || mv_settings.replays || !mv_self || !mv_self->call || mv_host_is_visiting())
        return;
    for (int i = 0; i < finding->locations.count; i++)
        add(finding->locations.items[i].origin.site);
    if (mv_search->bare_site_count > before)
        mv_run_again();
}

bool mv_site_is_bare(void) {
    return mv_self->call && place_of(mv_self->call->origin.site) < mv_search->bare_site_count;
}

/* A schedule has a line for the first buffer of each site. */
bool mv_choose_to_bare(void) {
    static uint64_t has_line; /* a bit for each place in the list */
    int number = mv_run.threads[mv_self->id].patterns++;
    if (mv_settings.replays && mv_schedule_line(MV_LINE_BARE, mv_self->id, number))
        add(mv_self->call->origin.site);
    if (!mv_site_is_bare())
        return false;
    uint64_t bit = (uint64_t)1 << place_of(mv_self->call->origin.site);
    has_line = mv_run.bared.count > 0 ? has_line : 0;
    if (!(has_line & bit))
        MV_PUSH(mv_run.bared, (mv_bared){mv_self->id, number});
    has_line |= bit;
    return true;
}
