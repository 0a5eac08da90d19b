#include "sim/platform/platform_cluster.h"

#include "sim/platform/host_list.h"
#include "sim/platform/platform_values.h"
#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"
#include "support/text_file.h"

#include <string.h>

enum { MOST_NUMBERS = 64, MOST_PARTS = 4 };

/* topo_parameters: parts with ';' between them, each of numbers with ',' between them. */
typedef struct parameters {
    double numbers[MOST_PARTS][MOST_NUMBERS];
    int counts[MOST_PARTS], parts;
} parameters;

typedef struct shape {
    double hosts, links; /* no hosts if the parameters are malformed */
} shape;

static char *without_blanks(const char *text) {
    g_auto(GStrv) words = mv_words_of(text, "");
    return g_strjoinv("", words);
}

static bool read_parameters(const char *text, parameters *read) {
    g_auto(GStrv) parts = g_strsplit(text, ";", MOST_PARTS);
    for (char **part = parts; *part; part++, read->parts++) {
        g_auto(GStrv) words = g_strsplit(*part, ",", MOST_NUMBERS);
        for (char **word = words; *word; word++) {
            long number = 0;
            if (!mv_whole_number(*word, 1, G_MAXINT, &number))
                return false;
            read->numbers[read->parts][read->counts[read->parts]++] = (double)number;
        }
    }
    return read->parts > 0;
}

static double product_of(const parameters *read, int part) {
    double product = 1;
    for (int i = 0; i < read->counts[part]; i++)
        product = MIN(product * read->numbers[part][i], 1e18);
    return product;
}

static shape torus(const parameters *read) {
    return read->parts == 1 ? (shape){product_of(read, 0), product_of(read, 0) * read->counts[0]} : (shape){0};
}

static shape fat_tree(const parameters *read) {
    int levels = read->counts[1];
    if (read->parts != 4 || read->counts[0] != 1 || read->numbers[0][0] != levels || read->counts[2] != levels ||
        read->counts[3] != levels)
        return (shape){0};
    shape tree = {product_of(read, 1), 0};
    double nodes = tree.hosts;
    for (int level = 0; level < levels; level++) {
        tree.links += nodes * read->numbers[2][level] * read->numbers[3][level];
        nodes *= read->numbers[2][level] / read->numbers[1][level];
    }
    return tree;
}

static shape dragonfly(const parameters *read) {
    if (read->parts != 4 || read->counts[0] != 2 || read->counts[1] != 2 || read->counts[2] != 2 ||
        read->counts[3] != 1)
        return (shape){0};
    double groups = read->numbers[0][0], chassis = read->numbers[1][0], routers = read->numbers[2][0];
    double all_routers = groups * chassis * routers, hosts = all_routers * read->numbers[3][0];
    return (shape){hosts, hosts + (all_routers * (chassis + routers - 2) + groups * (groups - 1)) / 2};
}

/* SimGrid reaches the n-th group of a dragonfly through the n-th router of a chassis, whether there is one or not. */
_Noreturn static void refuse_groups(const char *path, const xmlNode *cluster, const parameters *read) {
    mv_refuse_value(
        path, cluster, "topo_parameters",
        "has %.0f groups, and SimGrid needs as many routers in a chassis to join them; raise the %.0f routers",
        read->numbers[0][0], read->numbers[2][0]);
}

/* The number of hosts in the topology. */
static double check_topology(const char *path, xmlNode *cluster) {
    static const struct {
        const char *name, *form;
        shape (*shape_of)(const parameters *);
    } topologies[] = {
        {"TORUS", "the size of each dimension, like 4,4,2", torus},
        {"FAT_TREE", "LEVELS;CHILDREN;PARENTS;LINKS with a number for each level in the last three, like 2;4,4;1,2;1,2",
         fat_tree},
        {"DRAGONFLY", "GROUPS,LINKS;CHASSIS,LINKS;ROUTERS,LINKS;HOSTS, like 3,4;4,3;5,1;2", dragonfly},
    };
    size_t kind = 0;
    while (kind + 1 < G_N_ELEMENTS(topologies) && strcmp(topologies[kind].name, mv_xml_value(cluster, "topology")) != 0)
        kind++;
    if (!mv_xml_has(cluster, "topo_parameters"))
        mv_refuse_at(path, xmlGetLineNo(cluster), "a %s needs topo_parameters: %s", topologies[kind].name,
                     topologies[kind].form);
    g_autofree char *text = without_blanks(mv_xml_value(cluster, "topo_parameters"));
    parameters read = {0};
    shape made = read_parameters(text, &read) ? topologies[kind].shape_of(&read) : (shape){0};
    if (made.hosts == 0)
        mv_refuse_value(path, cluster, "topo_parameters", "does not describe a %s; write whole numbers above 0: %s",
                        topologies[kind].name, topologies[kind].form);
    if (made.hosts > MV_MOST_HOSTS || !(made.links <= MV_MOST_LINKS))
        mv_refuse_value(path, cluster, "topo_parameters", "makes more than the limit of %d hosts or %d links",
                        MV_MOST_HOSTS, MV_MOST_LINKS);
    if (topologies[kind].shape_of == dragonfly && read.numbers[0][0] > read.numbers[1][0] * read.numbers[2][0])
        refuse_groups(path, cluster, &read);
    mv_xml_set(cluster, "topo_parameters", text);
    return made.hosts;
}

/* Whether the attribute `latency` would make SimGrid add a link whose bandwidth is zero. */
static bool is_lone_latency(const xmlNode *cluster, const char *latency, const char *rate) {
    return g_ascii_strtod(mv_xml_value(cluster, latency), NULL) > 0 && !mv_xml_has(cluster, rate);
}

/* Every message between two hosts crosses the backbone, but none the loopback. */
static void check_optional_links(const char *path, xmlNode *cluster) {
    if (is_lone_latency(cluster, "bb_lat", "bb_bw") && mv_cluster_is_flat(cluster))
        mv_refuse_value(path, cluster, "bb_lat",
                        "makes a link whose bandwidth is zero; give bb_bw more than 0, or leave bb_lat out");
    if (is_lone_latency(cluster, "loopback_lat", "loopback_bw")) {
        mv_warn("%s:%ld: loopback_lat has no effect unless loopback_bw is more than 0", path, xmlGetLineNo(cluster));
        mv_xml_set(cluster, "loopback_lat", "0s");
    }
}

static double read_radical(const char *path, const xmlNode *cluster, GArray *ranges) {
    g_autofree char *plain = mv_plain(mv_xml_value(cluster, "radical"));
    g_autoptr(GString) text = g_string_new(plain);
    g_string_replace(text, "\u2013", "-", 0);
    double count = mv_ranges_add(ranges, text->str);
    if (count == 0)
        mv_refuse_value(path, cluster, "radical", "is not a list of numbers and rising ranges; write it like 0-7,9");
    return count;
}

/* With the first `count` numbers. */
static void respell_radical(xmlNode *cluster, const GArray *ranges, long count) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; count > 0; i++) {
        mv_range each = g_array_index(ranges, mv_range, i);
        long taken = MIN(count, each.last - each.first + 1);
        g_string_append_printf(text, "%s%ld-%ld", i ? "," : "", each.first, each.first + taken - 1);
        count -= taken;
    }
    mv_xml_set(cluster, "radical", text->str);
}

bool mv_cluster_is_flat(const xmlNode *cluster) {
    return !mv_is_among(mv_xml_value(cluster, "topology"), "TORUS FAT_TREE DRAGONFLY");
}

long mv_cluster_check(const char *path, xmlNode *cluster, long room) {
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(mv_range));
    double count = read_radical(path, cluster, ranges);
    if (count > (double)room)
        mv_refuse_value(path, cluster, "radical", "gives the platform more hosts than the limit of %d; list fewer",
                        MV_MOST_HOSTS);
    bool is_flat = mv_cluster_is_flat(cluster);
    double needed = is_flat ? count : check_topology(path, cluster);
    if (count < needed)
        mv_refuse_value(path, cluster, "radical",
                        "has %.0f hosts, and topo_parameters=\"%.80s\" needs %.0f; write 0-%.0f, or "
                        "change those",
                        count, mv_xml_value(cluster, "topo_parameters"), needed, needed - 1);
    if (count > needed)
        mv_warn("%s:%ld: the radical has %.0f hosts, and topo_parameters has room for %.0f; the rest are left out",
                path, xmlGetLineNo(cluster), count, needed);
    if (is_flat && mv_xml_has(cluster, "topo_parameters"))
        mv_warn("%s:%ld: topo_parameters has no effect without a topology such as FAT_TREE", path,
                xmlGetLineNo(cluster));
    check_optional_links(path, cluster);
    respell_radical(cluster, ranges, (long)needed);
    return (long)needed;
}

void mv_cluster_visit_hosts(const xmlNode *cluster, mv_host_visitor *visit, void *context) {
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(mv_range));
    const char *prefix = mv_xml_value(cluster, "prefix"), *suffix = mv_xml_value(cluster, "suffix");
    char name[3 * MV_LONGEST_NAME];
    mv_ranges_add(ranges, mv_xml_value(cluster, "radical"));
    for (guint i = 0; i < ranges->len; i++) {
        mv_range each = g_array_index(ranges, mv_range, i);
        for (long number = each.first; number <= each.last; number++) {
            g_snprintf(name, sizeof name, "%s%ld%s", prefix, number, suffix);
            visit(context, name, number);
        }
    }
}

typedef struct reach {
    GHashTable *used;
    double hosts_left; /* of the groups that can be reached */
    bool is_passed;
} reach;

static void note_use(void *context, const char *name, G_GNUC_UNUSED long number) {
    reach *state = context;
    state->is_passed |= --state->hosts_left < 0 && g_hash_table_contains(state->used, name);
}

void mv_cluster_require_reach(const char *path, const xmlNode *cluster, GHashTable *used) {
    parameters read = {0};
    if (strcmp(mv_xml_value(cluster, "topology"), "DRAGONFLY") != 0 ||
        !read_parameters(mv_xml_value(cluster, "topo_parameters"), &read))
        return;
    double hosts_a_group = dragonfly(&read).hosts / read.numbers[0][0];
    reach state = {used, hosts_a_group * read.numbers[2][0], false};
    mv_cluster_visit_hosts(cluster, note_use, &state);
    if (state.is_passed)
        refuse_groups(path, cluster, &read);
}
