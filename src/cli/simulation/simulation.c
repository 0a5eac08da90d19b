#include "cli/simulation/simulation.h"

#include "cli/flags/cfg.h"
#include "cli/simulation/algorithm_options.h"
#include "cli/simulation/calibrated_job.h"
#include "cli/simulation/cluster_job.h"
#include "cli/simulation/configuration.h"
#include "cli/simulation/outage_job.h"
#include "launch/launch.h"
#include "sim/platform/platform_copy.h"
#include "sim/platform/platform_routes.h"
#include "support/diagnostics.h"
#include "support/files.h"
#include "support/spelling.h"
#include "support/units.h"
#include "wire/fitted.h"
#include "wire/routes.h"
#include "wire/wire.h"

static double link_property(const char *flag, mv_dimension dimension, const char *given, double usual) {
    return given ? mv_quantity_of(flag, dimension, given) : usual;
}

/* A calibration makes it a cluster like the measured one. */
static mv_plain_cluster default_cluster(const mv_options *options) {
    const mv_calibration *calibration = mv_calibration_in_force(options);
    calibration = calibration && calibration->network ? calibration : NULL;
    double bandwidth = calibration ? mv_calibrated_link_bandwidth(calibration) : 1.25e9;
    double latency = calibration ? mv_calibrated_link_latency(calibration) : 2e-6;
    bool knows_loopback = calibration && calibration->hosts == 1;
    return (mv_plain_cluster){
        .speed = 1e9,
        .cores = 1,
        .is_split = true,
        .link = {link_property("-bandwidth", MV_BANDWIDTH, options->bandwidth, bandwidth),
                 link_property("-latency", MV_TIME, options->latency, latency), true},
        .loopback = {knows_loopback ? bandwidth : 1e10, knows_loopback ? 2 * latency : 100e-9, false}};
}

/* It calls its hosts n0, n1..., whatever a hostfile does. */
static GString *xml_of_default_cluster(const mv_plain_cluster *cluster, guint hosts) {
    GString *xml = g_string_new(MV_PLATFORM_HEAD);
    g_string_append_printf(
        xml,
        "<platform version=\"4.1\"><cluster id=\"default\" prefix=\"n\" suffix=\"\" radical=\"0-%u\" "
        "speed=\"%.17gf\" bw=\"%.17gBps\" lat=\"%.17gs\" loopback_bw=\"%.17gBps\" loopback_lat=\"%.17gs\"/>"
        "</platform>",
        hosts - 1, cluster->speed, cluster->link.bandwidth, cluster->link.latency, cluster->loopback.bandwidth,
        cluster->loopback.latency);
    return xml;
}

/* The first host in use that is on another island than the first of all; 0 if there is none. */
static guint first_host_apart(const mv_placement *placement) {
    const void *island = mv_platform_island(placement->platform, placement->hosts->pdata[0]);
    for (guint i = 1; i < placement->hosts->len; i++)
        if (mv_platform_island(placement->platform, placement->hosts->pdata[i]) != island)
            return i;
    return 0;
}

static bool needs_routes(GTree *settings) {
    return g_ascii_strcasecmp(g_tree_lookup(settings, "network/model"), "Constant") != 0;
}

/* Asked for a route that is not there, SimGrid may crash or search for ever. */
static void add_islands(GString *job, const mv_placement *placement) {
    for (guint i = 0; i < placement->hosts->len; i++)
        mv_job_add(job, "island", "%p", mv_platform_island(placement->platform, placement->hosts->pdata[i]));
}

/* The hosts with a disk and no rank, if the ranks can reach them. */
static void add_file_servers(GString *job, const mv_placement *placement) {
    const mv_platform_file *platform = placement->platform;
    const void *island = mv_platform_island(platform, placement->hosts->pdata[0]);
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < placement->hosts->len; i++)
        g_hash_table_add(known, placement->hosts->pdata[i]);
    for (const xmlNode *each = platform->file.root; each; each = mv_xml_following(each)) {
        const char *host = mv_xml_is(each, "disk") ? mv_xml_value(each->parent, "id") : NULL;
        if (host && mv_platform_island(platform, host) == island && g_hash_table_add(known, (void *)host))
            mv_job_add(job, "file-server", "%s", host);
    }
}

static void add_lacks(GString *job, const mv_placement *placement) {
    g_autoptr(GPtrArray) lacks = mv_platform_lacks(&placement->platform->names, placement->hosts);
    for (guint i = 0; i < lacks->len; i++)
        if (lacks->pdata[i])
            mv_job_add(job, "lack", "%u %s", i, (const char *)lacks->pdata[i]);
}

void mv_require_usable_platform(const mv_options *options, const mv_placement *placement) {
    if (!placement->platform)
        return;
    g_autoptr(GString) unused = g_string_new(NULL);
    g_autoptr(GTree) settings = mv_cfg_merge(placement->platform->configuration, options->configuration);
    mv_configure(unused, settings, placement->platform->origins);
    guint apart = needs_routes(settings) ? first_host_apart(placement) : 0;
    if (apart)
        mv_refuse("%s: cannot send from %s to %s: %s", options->topology ? options->topology : options->platform,
                  (const char *)placement->hosts->pdata[0], (const char *)placement->hosts->pdata[apart],
                  options->topology ? "no switch joins them; add one above theirs, or choose nodes with a hostfile"
                                    : MV_NO_ROUTE);
}

static void add_settings(GString *job, const mv_options *options, const mv_placement *placement) {
    const mv_platform_file *platform = placement->platform;
    g_autoptr(GPtrArray) earlier = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; platform && i < platform->configuration->len; i++)
        g_ptr_array_add(earlier, g_strdup(platform->configuration->pdata[i]));
    if (mv_asks_for_smpi(options->calibration ? NULL : earlier, options->configuration)) /* a calibration wins */
        mv_job_add(job, "smpi-model", "1");
    mv_job_calibrate(job, earlier, options, placement);
    g_autoptr(GTree) settings = mv_cfg_merge(earlier, options->configuration);
    mv_configure(job, settings, platform ? platform->origins : NULL);
    if (!platform || mv_plain_cluster_in(platform))
        return;
    if (needs_routes(settings) && first_host_apart(placement))
        add_islands(job, placement);
    add_lacks(job, placement);
    add_file_servers(job, placement);
}

static bool has_field(const GString *job, const char *key) {
    return mv_field_in(job->str, job->len, key).key != NULL;
}

/* Whether the job has anything for SimGrid to read or say, besides a platform. */
static bool concerns_simgrid(const GString *job) {
    const char *cursor = job->str;
    for (mv_field field; mv_wire_next(&cursor, job->str + job->len, &field);)
        if (mv_field_is(&field, "cfg") && !mv_is_among(field.value, MV_USUAL_MODEL " " MV_USUAL_PRECISION) &&
            !g_str_has_suffix(field.value, "-factor:" MV_FITTED))
            return true;
    return has_field(job, "smpi-model") || has_field(job, "log");
}

/* SimGrid gets one host of a plain cluster, if it is needed only for the parameters of its models. */
static void add_platform(GString *job, const mv_options *options, const mv_placement *placement) {
    const mv_platform_file *platform = placement->platform;
    const xmlNode *element = platform ? mv_plain_cluster_in(platform) : NULL;
    mv_plain_cluster usual = platform ? (mv_plain_cluster){0} : default_cluster(options);
    bool is_plain = (element || !platform) && !has_field(job, "needs-simgrid-kernel");
    if (is_plain && element)
        mv_job_add_cluster_element(job, element);
    else if (is_plain)
        mv_job_add_cluster(job, "default", &usual);
    if (is_plain && !concerns_simgrid(job))
        return;
    g_autofree char *plugin = mv_library_to_load("libmpiverse-simgrid.so");
    mv_job_add(job, "simgrid-plugin", "%s", plugin);
    g_autoptr(GString) xml = platform ? mv_platform_copy(platform, is_plain ? &(GPtrArray){0} : placement->hosts)
                                      : xml_of_default_cluster(&usual, is_plain ? 1 : placement->hosts->len);
    mv_job_add(job, "platform", "/proc/self/fd/%d", mv_memory_file(xml->str, xml->len));
}

GString *mv_job_for_simulation(const mv_options *options, const mv_placement *placement) {
    GString *job = mv_job_new(placement, options->profile ? options->profile : "mpich");
    if (!options->profile)
        mv_job_add(job, "any-profile", "1");
    if (options->selector) /* the first counts, so it wins over smpi/coll-selector */
        mv_job_add(job, "selector", "%s", options->selector);
    const mv_platform_file *platform = placement->platform;
    if (platform && platform->needs_kernel)
        mv_job_add(job, "needs-simgrid-kernel", "1");
    mv_job_add(job, "platform-name", "%s", platform ? options->platform : "the default cluster");
    if (platform)
        mv_job_add_outages(job, placement);
    else
        mv_job_add(job, "numbered-hosts", "1");
    if (g_strcmp0(options->progress, "on-call") == 0)
        mv_job_add(job, "progress-on-call", "1");
    for (guint i = 0; i < options->logging->len; i++)
        mv_job_add(job, "log", "--log=%s", (const char *)options->logging->pdata[i]);
    add_settings(job, options, placement);
    add_platform(job, options, placement);
    if (mv_calibrated_selector(options))
        mv_job_add(job, "selector", "%s", mv_calibrated_selector(options));
    mv_job_force_algorithms(job, options->algorithms);
    return job;
}
