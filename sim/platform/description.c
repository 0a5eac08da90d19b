#include "sim/platform/description.h"

#include "support/diagnostics.h"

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

static void add_link(GString *xml, int indent, const char *name, double bandwidth, double latency) {
    add(xml, "%*s<link id=\"%s_link\" bandwidth=\"%.9gGbps\" latency=\"%.9gns\" sharing_policy=\"SPLITDUPLEX\"/>\n",
        indent, "", name, bandwidth / GBPS, latency * 1e9);
}

/* A zone for each switch keeps SimGrid's searches for routes short. A switch may have the name of a node, so it gets a
 * prefix. */
static void add_zone(GString *xml, const mv_description *cluster, const mv_station *hub) {
    mv_station **first = (mv_station **)hub->own_nodes->pdata;
    guint count = hub->own_nodes->len;
    add(xml, "    <zone id=\"zone_%s\" routing=\"%s\">\n", hub->name, count ? "DijkstraCache" : "Full");
    for (guint i = 0; i < count; i++) {
        add(xml, "      <host id=\"%s\" core=\"%ld\" speed=\"" SPEED "\">\n", first[i]->name, cluster->shape.cores);
        add_shape(xml, cluster, 8);
        add(xml, "      </host>\n");
    }
    add(xml, "      <router id=\"switch_%s\"/>\n", hub->name);
    for (guint i = 0; i < count; i++)
        add_link(xml, 6, first[i]->name, cluster->fabric.bandwidth, cluster->fabric.latency);
    for (guint i = 0; i < count; i++)
        add(xml, "      <route src=\"%s\" dst=\"switch_%s\"><link_ctn id=\"%s_link\" direction=\"UP\"/></route>\n",
            first[i]->name, hub->name, first[i]->name);
    add(xml, "    </zone>\n");
}

/* One link stands for all that lead up from a switch. */
static void add_tree(GString *xml, const mv_description *cluster) {
    g_autoptr(GString) links = g_string_new(NULL);
    g_autoptr(GString) routes = g_string_new(NULL);
    add(xml, "  <zone id=\"cluster\" routing=\"DijkstraCache\">\n");
    for (guint i = 0; i < cluster->tree.switches->len; i++) {
        const mv_station *hub = cluster->tree.switches->pdata[i];
        if (hub->nodes > 0)
            add_zone(xml, cluster, hub);
        if (hub->nodes == 0 || !hub->parent)
            continue;
        g_autofree char *name = g_strconcat("switch_", hub->name, NULL);
        double width = MAX((double)hub->nodes / cluster->oversubscription, 1);
        add_link(links, 4, name, width * cluster->fabric.bandwidth, cluster->fabric.switch_latency);
        add(routes,
            "    <zoneRoute src=\"zone_%s\" dst=\"zone_%s\" gw_src=\"%s\" gw_dst=\"switch_%s\">"
            "<link_ctn id=\"%s_link\" direction=\"UP\"/></zoneRoute>\n",
            hub->name, hub->parent->name, name, hub->parent->name, name);
    }
    g_string_append_printf(xml, "%s%s  </zone>\n", links->str, routes->str);
}

GString *mv_described_platform(const mv_description *cluster) {
    GString *xml =
        g_string_new("<?xml version=\"1.0\"?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
                     "<platform version=\"4.1\">\n");
    (cluster->tree.nodes ? add_tree : add_one_switch)(xml, cluster);
    return g_string_append(xml, "</platform>\n");
}
