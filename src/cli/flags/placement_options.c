#include "cli/flags/placement_options.h"

#include "cli/flags/cfg.h"
#include "launch/symbols.h"
#include "sim/platform/hostfile.h"
#include "support/diagnostics.h"

static const mv_platform_file *read_platform(const mv_options *options) {
    mv_platform_file *platform = mv_platform_file_read(options->platform);
    g_autoptr(GTree) settings = mv_cfg_merge(platform->configuration, options->configuration);
    mv_platform_read_profiles(options->platform, platform->profiles, g_tree_lookup(settings, "path"));
    if (options->bandwidth || options->latency)
        mv_warn("-bandwidth and -latency have no effect with -platform");
    return platform;
}

/* It names such a call, or is Python. One whose library spawns can still do so, on the hosts of its ranks. */
static bool may_spawn(const GArray *sections) {
    static const char *const signs[] = {
        "MPI_Comm_spawn",      "MPI_Comm_spawn_multiple",      "mpi_comm_spawn_", "mpi_comm_spawn_multiple_",
        "mpi_comm_spawn_f08_", "mpi_comm_spawn_multiple_f08_", "Py_BytesMain",    NULL};
    for (guint i = 0; sections && i < sections->len; i++)
        if (mv_section_at(sections, i)->path && mv_program_imports(mv_section_at(sections, i)->path, signs))
            return true;
    return false;
}

mv_placement mv_place(const mv_options *options) {
    static const mv_platform_file *platform;
    static GArray *listed;
    if (options->platform && !platform)
        platform = read_platform(options);
    if (options->hostfile && !listed)
        listed = mv_hostfile_read(options->hostfile, options->platform, platform ? platform->names.hosts : NULL);
    mv_placement placement = mv_place_ranks(options->ranks, platform, options->hostfile, listed);
    if (options->universe && options->universe < placement.host_of->len)
        mv_refuse("-usize is %ld, and must be at least the number of ranks, %u", options->universe,
                  placement.host_of->len);
    if (options->universe || may_spawn(options->sections))
        mv_place_spare_slots(&placement, listed, options->universe);
    return placement;
}
