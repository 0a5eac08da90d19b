#include "cli/flags/placement_options.h"

#include "cli/flags/cfg.h"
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

mv_placement mv_place(const mv_options *options) {
    static const mv_platform_file *platform;
    static GArray *listed;
    if (options->platform && !platform)
        platform = read_platform(options);
    if (options->hostfile && !listed)
        listed = mv_hostfile_read(options->hostfile, options->platform, platform ? platform->names.hosts : NULL);
    return mv_place_ranks(options->ranks, platform, options->hostfile, listed);
}
