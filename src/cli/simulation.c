#include "cli/simulation.h"

#include "cli/algorithm_options.h"
#include "cli/calibrated_job.h"
#include "cli/configuration.h"
#include "cli/files.h"
#include "cli/launch.h"
#include "cli/state_file.h"

GString *mv_job_for_simulation(const mv_options *options, const mv_placement *placement) {
    GString *job = mv_job_new(placement, options->profile ? options->profile : "mpich");
    g_autofree char *plugin = mv_library_to_load("libmpiverse-simgrid.so");
    mv_job_add(job, "simgrid-plugin", "%s", plugin);
    mv_job_add(job, "platform", "/proc/self/fd/%d",
               mv_memory_file(placement->platform.xml->str, placement->platform.xml->len));
    if (placement->platform.needs_kernel)
        mv_job_add(job, "needs-simgrid-kernel", "1");
    mv_job_add(job, "platform-name", "%s", options->platform ? options->platform : "the default cluster");
    if (options->platform) {
        g_autofree char *folder = g_path_get_dirname(options->platform);
        mv_job_add(job, "cfg", "path:%s", folder); /* for the files that it names */
        mv_job_add_outages(job, options->platform, placement);
    } else {
        mv_job_add(job, "numbered-hosts", "1");
    }
    if (g_strcmp0(options->progress, "on-call") == 0)
        mv_job_add(job, "progress-on-call", "1");
    for (guint i = 0; i < options->logging->len; i++)
        mv_job_add(job, "log", "--log=%s", (const char *)options->logging->pdata[i]);
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < placement->platform.configuration->len; i++)
        g_ptr_array_add(settings, g_strdup(placement->platform.configuration->pdata[i]));
    mv_job_calibrate(job, settings, options, placement);
    mv_configure(job, settings, options->configuration);
    mv_job_force_algorithms(job, options->algorithms);
    return job;
}
