/* What stands behind the hooks of `mpiverse-cc --check-accesses`. */
#include "audit/buffers.h"
#include "audit/load_watch.h"
#include "audit/plain_accesses.h"
#include "hooks/hooks.h"
#include "host/process.h"
#include "mpi_model/finding.h"

/* The access is the finding's first place. It may lie in a template or a helper, so its callers are shown too. */
__attribute__((noinline)) static void report_with_callers(mv_finding *finding) {
    mv_location *access = &finding->locations.items[0];
    mv_ending *trace = MV_NEW(mv_ending);
    mv_ending_trace(trace);
    int first = 0;
    while (first < trace->frame_count && trace->frames[first] != access->origin.site)
        first++;
    access->frames = trace->frames + first;
    access->frame_count = trace->frame_count - first;
    mv_finding_report(finding);
}

static bool meets_buffers(const mv_rank *rank, int how) {
    return rank->busy_buffers[true] ||
           (how & MV_STORE && (rank->busy_buffers[false] || rank->busy_buffers[MV_FREED_SENDS]));
}

/* A callback within an MPI call works for the library, and the child of a fork has memory of its own. */
__attribute__((noinline)) static void look_at(const void *start, size_t bytes, int how, const void *site) {
    if (mv_self->call || !mv_running || bytes == 0)
        return;
    mv_finding *race = meets_buffers(mv_self, how) ? mv_guards_race_with(site, start, bytes, how & MV_STORE) : NULL;
    if (race)
        report_with_callers(race);
    else if (mv_self->exposed.count > 0)
        mv_plain_access_announced(site, start, bytes, how & MV_STORE, how & MV_ATOMIC, how & MV_VOLATILE);
}

void mpiverse_access(const volatile void *start, size_t bytes, int how, const void *site) {
    const mv_rank *rank = mv_self;
    mv_program_announces = true;
    if (rank && (meets_buffers(rank, how) || rank->exposed.count > 0))
        look_at((const void *)start, bytes, how, site);
}
