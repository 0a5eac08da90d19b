#include "sim/platform/platform_routes.h"

#include "sim/platform/platform_schema.h"
#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"

#include <string.h>

#define WITH_ROUTES "Full Floyd Dijkstra DijkstraCache"
#define OF_ZONES "cluster peer zone"
#define OF_HOSTS "host router cabinet"

typedef struct checker {
    mv_platform_names *names;
    const char *path;
    GHashTable *islands; /* a forest: from an element to another of its island */
    GHashTable *routes;  /* from both ends, as text, to the route */
    GHashTable *joined;  /* the zones that are one island */
} checker;

const void *mv_island_of(GHashTable *islands, const xmlNode *element) {
    void *root = (void *)element;
    for (void *above; (above = g_hash_table_lookup(islands, root));)
        root = above;
    for (void *each = (void *)element, *above; each != root; each = above) {
        above = g_hash_table_lookup(islands, each);
        g_hash_table_insert(islands, each, root);
    }
    return root;
}

static void join(GHashTable *islands, const xmlNode *one, const xmlNode *other) {
    const void *first = mv_island_of(islands, one), *second = mv_island_of(islands, other);
    if (first != second)
        g_hash_table_insert(islands, (void *)first, (void *)second);
}

/* SimGrid may take a missing route between a host and its zone's gateway as an empty one. */
static void join_members(GHashTable *islands, const xmlNode *zone) {
    for (const xmlNode *member = mv_xml_first(zone); member; member = mv_xml_next(member)) {
        if (mv_xml_is(member, OF_ZONES " " OF_HOSTS))
            join(islands, member, zone);
        if (mv_xml_is(member, "zone"))
            join_members(islands, member);
    }
}

static void join_ends(const checker *state, const xmlNode *source, const xmlNode *destination) {
    const xmlNode *ends[] = {source, destination};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (mv_xml_is(ends[i], "zone") && g_hash_table_add(state->joined, (void *)ends[i]))
            join_members(state->islands, ends[i]);
    join(state->islands, source, destination);
}

static bool is_within(const xmlNode *element, const xmlNode *zone) {
    while (element && element != zone)
        element = element->parent;
    return element != NULL;
}

static const xmlNode *check_end(const checker *state, const xmlNode *route, const char *end, const char *gateway) {
    const xmlNode *point = mv_names_point(state->names, route, end);
    const xmlNode *way_in = mv_xml_is(route, MV_ZONE_ROUTES) ? mv_names_point(state->names, route, gateway) : NULL;
    const char *name = mv_xml_value(route, end);
    bool is_zone = mv_point_is_zone(point, name);
    if (mv_xml_is(route, "bypassRoute bypassZoneRoute"))
        return point;
    if (is_zone && !way_in)
        mv_refuse_at(state->path, xmlGetLineNo(route),
                     "'%s' is a zone; join zones by a <zoneRoute> with gw_src and gw_dst", name);
    if (!is_zone && way_in)
        mv_refuse_at(state->path, xmlGetLineNo(route),
                     "'%s' is not a zone; name its zone, or join hosts and routers by a <route>", name);
    if (point->parent != route->parent || (!is_zone && mv_xml_is(point, "cluster")))
        mv_refuse_at(state->path, xmlGetLineNo(route),
                     "'%s' is not directly in the zone '%s'; move the route to its zone, or join the two zones by a "
                     "<zoneRoute>",
                     name, mv_xml_value(route->parent, "id"));
    if (way_in && (!is_within(way_in, point) || mv_point_is_zone(way_in, mv_xml_value(route, gateway))))
        mv_refuse_at(state->path, xmlGetLineNo(route), "%s=\"%s\" must be a host or a router in the zone '%s'", gateway,
                     mv_xml_value(route, gateway), name);
    return point;
}

static void check_step(const checker *state, const xmlNode *step) {
    const xmlNode *link = mv_names_link(state->names, step, "id");
    const char *name = mv_xml_value(step, "id");
    bool has_direction = mv_is_among(mv_xml_value(step, "direction"), "UP DOWN");
    bool needs_direction = link && mv_link_is_split(link) && strcmp(mv_xml_value(link, "id"), name) == 0;
    if (needs_direction && !has_direction)
        mv_refuse_at(state->path, xmlGetLineNo(step), "the link '%s' is SPLITDUPLEX; add direction=\"UP\" or \"DOWN\"",
                     name);
    if (link && !needs_direction && has_direction)
        mv_refuse_at(state->path, xmlGetLineNo(step),
                     "the link '%s' has no directions; leave direction out, or give it sharing_policy=\"SPLITDUPLEX\"",
                     name);
}

static void claim_way(const checker *state, const xmlNode *route, const char *from, const char *to) {
    char *key = g_strconcat(from, "\n", to, NULL);
    const xmlNode *other = g_hash_table_lookup(state->routes, key);
    if (other)
        mv_refuse_at(state->path, xmlGetLineNo(route),
                     "the route from %s to %s is given twice, here and in line %ld; remove one, or write "
                     "symmetrical=\"NO\" in both if they are the two directions",
                     from, to, xmlGetLineNo(other));
    g_hash_table_insert(state->routes, key, (void *)route);
}

static void check_route(const checker *state, const xmlNode *route) {
    const char *routing = mv_xml_value(route->parent, "routing");
    const char *from = mv_xml_value(route, "src"), *to = mv_xml_value(route, "dst");
    const xmlNode *source = check_end(state, route, "src", "gw_src");
    join_ends(state, source, check_end(state, route, "dst", "gw_dst"));
    for (const xmlNode *step = mv_xml_first(route); step; step = mv_xml_next(step))
        check_step(state, step);
    if (mv_xml_is(route, "bypassRoute bypassZoneRoute") ||
        (mv_is_among(routing, "Cluster Vivaldi") && strcmp(from, to) == 0))
        return;
    if (!mv_is_among(routing, WITH_ROUTES))
        mv_refuse_at(state->path, xmlGetLineNo(route),
                     "a zone with routing=\"%s\" takes no <%s>; write routing=\"Full\"%s", routing, route->name,
                     strcmp(routing, "Cluster") == 0 ? ", or give each host a <host_link>" : "");
    if (!mv_xml_first(route))
        mv_refuse_at(state->path, xmlGetLineNo(route),
                     "the route from %s to %s has no link; add a <link_ctn id=\"...\"/>", from, to);
    claim_way(state, route, from, to);
    if (strcmp(from, to) != 0 && strcmp(mv_xml_value(route, "symmetrical"), "NO") != 0)
        claim_way(state, route, to, from);
}

static void check_host_link(const checker *state, const xmlNode *host_link) {
    if (mv_names_host(state->names, host_link, "id")->parent != host_link->parent)
        mv_refuse_at(state->path, xmlGetLineNo(host_link),
                     "the host '%s' is in another zone; move the <host_link> there", mv_xml_value(host_link, "id"));
    mv_names_link(state->names, host_link, "up");
    mv_names_link(state->names, host_link, "down");
}

/* Floyd's and Dijkstra's routing both take a path of the fewest links. */
static void check_size(const checker *state, xmlNode *zone, long members, bool holds_zones) {
    const char *routing = mv_xml_value(zone, "routing");
    bool is_slow = strcmp(routing, "Floyd") == 0 && members > MV_LARGEST_FLOYD_ZONE;
    if (is_slow && !holds_zones) {
        mv_warn(
            "%s:%ld: Floyd's routing would take too long for %ld hosts and routers, so the zone gets DijkstraCache, "
            "which may choose another of two equally short paths",
            state->path, xmlGetLineNo(zone), members);
        mv_xml_set(zone, "routing", "DijkstraCache");
    } else if (members > MV_LARGEST_FULL_ZONE && mv_is_among(routing, "Full Floyd")) {
        mv_refuse_at(
            state->path, xmlGetLineNo(zone),
            "the zone has %ld members, and the limit for routing=\"%s\" is %d; use Cluster or DijkstraCache, or "
            "split it",
            members, routing, MV_LARGEST_FULL_ZONE);
    }
}

static void check_zone(const checker *state, xmlNode *zone) {
    const xmlNode *of_zones = NULL, *of_hosts = NULL;
    long members = 0;
    for (xmlNode *member = mv_xml_first(zone); member; member = mv_xml_next(member)) {
        of_zones = mv_xml_is(member, OF_ZONES) ? member : of_zones;
        of_hosts = mv_xml_is(member, OF_HOSTS) ? member : of_hosts;
        members += of_zones == member || of_hosts == member;
        if (of_zones && of_hosts)
            mv_refuse_at(state->path, xmlGetLineNo(of_hosts),
                         "a <%s> cannot share its zone with the <%s> of line %ld; put it in a <zone> of its own",
                         of_hosts->name, of_zones->name, xmlGetLineNo(of_zones));
        mv_names_define(state->names, member);
        if (mv_xml_is(member, "zone"))
            check_zone(state, member);
    }
    check_size(state, zone, members, of_zones != NULL);
    for (const xmlNode *member = mv_xml_first(zone); member; member = mv_xml_next(member)) {
        if (mv_xml_is(member, MV_ROUTES))
            check_route(state, member);
        else if (mv_xml_is(member, "host_link") && !mv_platform_ignores(member))
            check_host_link(state, member);
    }
    if (!mv_is_among(mv_xml_value(zone, "routing"), WITH_ROUTES))
        join_ends(state, zone, zone);
}

/* No route can name the outermost zone, so SimGrid lets a host or a router have its name. */
static bool lends_its_name(const mv_platform_names *names, const xmlNode *top) {
    const char *name = mv_xml_value(top, "id");
    const xmlNode *namesake = g_hash_table_lookup(names->points, name);
    return namesake && !mv_point_is_zone(namesake, name);
}

GHashTable *mv_platform_check_routes(mv_platform_names *names) {
    g_autoptr(GHashTable) routes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) joined = g_hash_table_new(NULL, NULL);
    checker state = {names, names->file->path, g_hash_table_new(NULL, NULL), routes, joined};
    const xmlNode *top = NULL;
    for (xmlNode *each = mv_xml_first(names->file->root); each; each = mv_xml_next(each)) {
        if (!mv_xml_is(each, "cluster zone"))
            continue;
        if (top)
            mv_refuse_at(
                state.path, xmlGetLineNo(each),
                "no route can join this <%s> and the <%s> of line %ld; put both in one <zone routing=\"Full\">, "
                "with a <zoneRoute> between them",
                each->name, top->name, xmlGetLineNo(top));
        top = each;
        if (mv_xml_is(each, "zone"))
            check_zone(&state, each);
        if (!lends_its_name(names, each))
            mv_names_define(names, each);
    }
    return state.islands;
}

static const char *lack_of(const xmlNode *host, GHashTable *linked) {
    static const char *const lacks[][2] = {
        {"Cluster", "give each of its hosts a <host_link id=\"HOST\" up=\"LINK\" down=\"LINK\"/>"},
        {"Wifi", "give it a <link> with sharing_policy=\"WIFI\""},
        {"None", "write routing=\"Full\" and add a <route>"}};
    const char *routing = mv_xml_value(host->parent, "routing");
    for (size_t i = 0; i < G_N_ELEMENTS(lacks); i++) {
        if (strcmp(routing, lacks[i][0]) != 0 || g_hash_table_contains(linked, mv_xml_value(host, "id")))
            continue;
        g_autofree char *text = g_strdup_printf("the zone '%s' has routing=\"%s\", so %s",
                                                mv_xml_value(host->parent, "id"), routing, lacks[i][1]);
        return g_intern_string(text);
    }
    return NULL;
}

GPtrArray *mv_platform_lacks(const mv_platform_names *names, const GPtrArray *hosts) {
    g_autoptr(GHashTable) linked = g_hash_table_new(g_str_hash, g_str_equal);
    for (const xmlNode *each = names->file->root; each; each = mv_xml_following(each))
        if (mv_xml_is(each, "host_link") && !mv_platform_ignores(each))
            g_hash_table_add(linked, (void *)mv_xml_value(each, "id"));
    GPtrArray *lacks = g_ptr_array_new();
    for (guint i = 0; i < hosts->len; i++) {
        const xmlNode *host = g_hash_table_lookup(names->points, hosts->pdata[i]);
        g_ptr_array_add(lacks, mv_xml_is(host, "host") ? (void *)lack_of(host, linked) : NULL);
    }
    return lacks;
}
