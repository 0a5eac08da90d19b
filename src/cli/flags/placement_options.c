#include "cli/flags/placement_options.h"

#include "cli/flags/cfg.h"
#include "launch/symbols.h"
#include "sim/platform/hostfile.h"
#include "sim/platform/ready_platforms.h"
#include "support/diagnostics.h"

static const mv_platform_file *read_platform(const mv_options *options) {
    const char *path = options->described_platform ? options->described_platform : mv_platform_path(options->platform);
    mv_platform_file *platform = mv_platform_file_read(path);
    g_autoptr(GTree) settings = mv_cfg_merge(platform->configuration, options->configuration);
    mv_platform_read_profiles(path, platform->profiles, g_tree_lookup(settings, "path"));
    if (!options->described_platform && (options->bandwidth || options->latency))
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
    g_autoptr(GArray) even =
        options->ranks_a_host ? mv_hosts_with_slots(options->ranks_a_host, options->ranks, platform, listed) : NULL;
    const char *source = options->hostfile ? options->hostfile : options->platform;
    mv_placement placement = mv_place_ranks(options->ranks, platform, source, even ? even : listed);
    if (even && placement.host_of->len > even->len * options->ranks_a_host)
        mv_warn("%u hosts with %ld ranks each hold fewer than %u ranks, so the rest start over at the first", even->len,
                options->ranks_a_host, placement.host_of->len);
    if (options->universe && options->universe < placement.host_of->len)
        mv_refuse("-usize is %ld, and must be at least the number of ranks, %u", options->universe,
                  placement.host_of->len);
    if (options->universe || may_spawn(options->sections))
        mv_place_spare_slots(&placement, even ? even : listed, options->universe);
    return placement;
}
