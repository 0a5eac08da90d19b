#include "cli/flags/cluster_options.h"

#include "support/diagnostics.h"
#include "support/files.h"
#include "support/units.h"

static double ratio_in(const char *text) {
    g_auto(GStrv) sides = g_strsplit(text, ":", 2);
    double down = 0, up = 1;
    if (!sides[0] || !mv_real_number(sides[0], &down) || (sides[1] && !mv_real_number(sides[1], &up)) || up <= 0 ||
        down < up)
        mv_refuse("--oversubscription takes a ratio of at least 1, like 2 or 3:2, not '%s'", text);
    return down / up;
}

static double rate_in(const char *flag, const char *text) {
    double rate = mv_quantity_of(flag, MV_BANDWIDTH, text);
    if (rate <= 0)
        mv_refuse("%s must be more than 0", flag);
    return rate;
}

/* A flag wins over hwloc's file. */
static mv_node_shape shape_in(const mv_options *options) {
    mv_node_shape shape = options->hwloc ? mv_hwloc_read(options->hwloc) : (mv_node_shape){0};
    shape.cores = options->cores ? options->cores : shape.cores ? shape.cores : MAX(options->ranks_a_host, 1);
    shape.sockets = options->sockets ? options->sockets : shape.sockets;
    shape.cores_per_cache = options->cores_per_cache ? options->cores_per_cache : shape.cores_per_cache;
    if (MAX(shape.sockets, shape.cores_per_cache) > shape.cores)
        mv_refuse("a node of %ld cores cannot have %ld %s; say how many it has with --cores", shape.cores,
                  MAX(shape.sockets, shape.cores_per_cache), shape.sockets > shape.cores ? "sockets" : "to a cache");
    return shape;
}

mv_description mv_description_in(const mv_options *options, long ranks) {
    if (options->topology && (options->nodes || options->nodes_per_switch))
        mv_refuse(
            "--topology names the nodes and their switches, so leave out --nodes and --nodes-per-switch; -np or a "
            "hostfile says which are used");
    if (options->oversubscription && !options->topology && !options->nodes_per_switch)
        mv_refuse("--oversubscription needs several switches, from --nodes-per-switch or --topology");
    mv_description cluster = {.shape = shape_in(options), .fabric = mv_fabric_named(options->network)};
    long slots = options->ranks_a_host ? options->ranks_a_host : cluster.shape.cores;
    cluster.nodes = options->nodes ? options->nodes : MAX((ranks + slots - 1) / slots, 1);
    if (options->topology)
        cluster.tree = mv_switch_tree_read(options->topology);
    else if (options->nodes_per_switch)
        cluster.tree = mv_switch_tree_even(cluster.nodes, options->nodes_per_switch);
    cluster.nodes = cluster.tree.nodes ? cluster.tree.nodes->len : cluster.nodes;
    cluster.oversubscription = options->oversubscription ? ratio_in(options->oversubscription) : 1;
    if (options->memory_bandwidth)
        cluster.memory_bandwidth = rate_in("--memory-bandwidth", options->memory_bandwidth);
    if (options->bandwidth)
        cluster.fabric.bandwidth = rate_in("-bandwidth", options->bandwidth);
    if (options->latency)
        cluster.fabric.latency = mv_quantity_of("-latency", MV_TIME, options->latency);
    return cluster;
}

void mv_take_cluster_flags(mv_options *options, long ranks) {
    if (!options->nodes && !options->cores && !options->sockets && !options->cores_per_cache &&
        !options->memory_bandwidth && !options->hwloc && !options->network && !options->nodes_per_switch &&
        !options->topology && !options->oversubscription)
        return;
    if (options->platform)
        mv_refuse(
            "--nodes, --cores, --network and their kin describe a platform, and -platform names one; give either");
    if (options->hostfile && !options->topology && !options->nodes)
        mv_refuse(
            "a hostfile needs the cluster's nodes, from --topology, or from --nodes, which names them node0, node1...");
    mv_description cluster = mv_description_in(options, ranks);
    g_autoptr(GString) xml = mv_described_platform(&cluster);
    mv_switch_tree_free(&cluster.tree);
    options->described_platform = g_strdup_printf("/proc/self/fd/%d", mv_memory_file(xml->str, xml->len));
    options->platform =
        g_strdup_printf("%ld node%s of %ld core%s%s%s", cluster.nodes, cluster.nodes > 1 ? "s" : "",
                        cluster.shape.cores, cluster.shape.cores > 1 ? "s" : "", cluster.fabric.name ? " with " : "",
                        cluster.fabric.name ? cluster.fabric.name : "");
    if (!options->ranks_a_host && !options->hostfile)
        options->ranks_a_host = cluster.shape.cores;
}
