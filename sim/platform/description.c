#include "sim/platform/description.h"

#include "support/diagnostics.h"

#include <stdbool.h>

#define GBPS 125e6
#define SPEED "20Gf"

/* Round figures for each kind of hardware. Those of Ethernet include the TCP stack. */
static const mv_fabric fabrics[] = {
    {"ethernet-1g", 1 * GBPS, 25e-6, 4e-6},
    {"ethernet-10g", 10 * GBPS, 10e-6, 1e-6},
    {"ethernet-25g", 25 * GBPS, 10e-6, 1e-6},
    {"ethernet-100g", 100 * GBPS, 10e-6, 1e-6},
    {"roce-25g", 25 * GBPS, 650e-9, 300e-9},
    {"roce-100g", 100 * GBPS, 650e-9, 300e-9},
    {"infiniband-fdr", 54.5 * GBPS, 450e-9, 200e-9},
    {"infiniband-edr", 100 * GBPS, 365e-9, 130e-9},
    {"infiniband-hdr100", 100 * GBPS, 365e-9, 130e-9},
    {"infiniband-hdr", 200 * GBPS, 365e-9, 130e-9},
    {"infiniband-ndr", 400 * GBPS, 365e-9, 130e-9},
    {"omni-path", 100 * GBPS, 450e-9, 110e-9},
    {"slingshot", 200 * GBPS, 475e-9, 350e-9},
    {"efa", 100 * GBPS, 7.5e-6, 1e-6},
};

mv_fabric mv_fabric_named(const char *name) {
    if (!name)
        return (mv_fabric){NULL, 10 * GBPS, 2e-6, 1e-6};
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(fabrics); i++) {
        if (g_ascii_strcasecmp(name, fabrics[i].name) == 0)
            return fabrics[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", fabrics[i].name);
    }
    mv_refuse("there is no network '%s'; take one of %s, or give -bandwidth and -latency", name, names->str);
}

/* What stands for a %s is escaped. */
G_GNUC_PRINTF(2, 3) static void add(GString *xml, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(xml, text);
}

static void add_shape(GString *xml, const mv_description *cluster, int indent) {
    if (cluster->shape.sockets)
        add(xml, "%*s<prop id=\"sockets\" value=\"%ld\"/>\n", indent, "", cluster->shape.sockets);
    if (cluster->shape.cores_per_cache)
        add(xml, "%*s<prop id=\"cores_per_cache\" value=\"%ld\"/>\n", indent, "", cluster->shape.cores_per_cache);
    if (cluster->memory_bandwidth > 0)
        add(xml, "%*s<prop id=\"memory_bandwidth\" value=\"%.9gGBps\"/>\n", indent, "",
            cluster->memory_bandwidth / 1e9);
}

static void add_one_switch(GString *xml, const mv_description *cluster) {
    add(xml,
        "  <cluster id=\"cluster\" prefix=\"node\" suffix=\"\" radical=\"0-%ld\" core=\"%ld\" speed=\"" SPEED "\"\n"
        "           bw=\"%.9gGbps\" lat=\"%.9gns\" sharing_policy=\"SPLITDUPLEX\" loopback_bw=\"10GBps\" "
        "loopback_lat=\"100ns\">\n",
        cluster->nodes - 1, cluster->shape.cores, cluster->fabric.bandwidth / GBPS, cluster->fabric.latency * 1e9);
    add_shape(xml, cluster, 4);
    add(xml, "  </cluster>\n");
}

/* A switch may have the name of a node, so it gets a prefix. One link stands for all that lead up from it. */
static void add_uplinks(GString *xml, const mv_description *cluster, const GPtrArray *stations, bool as_routes) {
    bool are_nodes = stations == cluster->tree.nodes;
    const char *prefix = are_nodes ? "" : "switch_";
    for (guint i = 0; i < stations->len; i++) {
        const mv_station *each = stations->pdata[i];
        double links = are_nodes ? 1 : (double)each->nodes / cluster->oversubscription;
        if (!each->parent || each->nodes == 0)
            continue;
        if (as_routes)
            add(xml,
                "    <route src=\"%s%s\" dst=\"switch_%s\"><link_ctn id=\"%s%s_link\" direction=\"UP\"/></route>\n",
                prefix, each->name, each->parent->name, prefix, each->name);
        else
            add(xml,
                "    <link id=\"%s%s_link\" bandwidth=\"%.9gGbps\" latency=\"%.9gns\" "
                "sharing_policy=\"SPLITDUPLEX\"/>\n",
                prefix, each->name, MAX(links, 1) * cluster->fabric.bandwidth / GBPS,
                (are_nodes ? cluster->fabric.latency : cluster->fabric.switch_latency) * 1e9);
    }
}

static void add_tree(GString *xml, const mv_description *cluster) {
    const mv_switch_tree *tree = &cluster->tree;
    add(xml, "  <zone id=\"cluster\" routing=\"DijkstraCache\">\n");
    for (guint i = 0; i < tree->nodes->len; i++) {
        add(xml, "    <host id=\"%s\" core=\"%ld\" speed=\"" SPEED "\">\n",
            ((const mv_station *)tree->nodes->pdata[i])->name, cluster->shape.cores);
        add_shape(xml, cluster, 6);
        add(xml, "    </host>\n");
    }
    for (guint i = 0; i < tree->switches->len; i++)
        if (((const mv_station *)tree->switches->pdata[i])->nodes > 0)
            add(xml, "    <router id=\"switch_%s\"/>\n", ((const mv_station *)tree->switches->pdata[i])->name);
    for (int as_routes = 0; as_routes < 2; as_routes++) {
        add_uplinks(xml, cluster, tree->nodes, as_routes);
        add_uplinks(xml, cluster, tree->switches, as_routes);
    }
    add(xml, "  </zone>\n");
}

GString *mv_described_platform(const mv_description *cluster) {
    GString *xml =
        g_string_new("<?xml version=\"1.0\"?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
                     "<platform version=\"4.1\">\n");
    (cluster->tree.nodes ? add_tree : add_one_switch)(xml, cluster);
    return g_string_append(xml, "</platform>\n");
}
