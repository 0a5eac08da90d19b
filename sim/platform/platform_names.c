#include "sim/platform/platform_names.h"

#include "sim/platform/platform_cluster.h"
#include "sim/platform/platform_schema.h"
#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"

#include <string.h>

mv_platform_names mv_names_new(mv_xml_file *file) {
    return (mv_platform_names){.file = file,
                               .strings = g_string_chunk_new(1 << 12),
                               .points = g_hash_table_new(g_str_hash, g_str_equal),
                               .links = g_hash_table_new(g_str_hash, g_str_equal),
                               .hosts = g_ptr_array_new(),
                               .mentioned = g_hash_table_new(g_str_hash, g_str_equal)};
}

void mv_names_free(mv_platform_names *names) {
    g_hash_table_unref(names->points);
    g_hash_table_unref(names->links);
    g_hash_table_unref(names->mentioned);
    g_ptr_array_unref(names->hosts);
    g_string_chunk_free(names->strings);
}

static char *define(const mv_platform_names *names, GHashTable *table, const xmlNode *element, const char *name) {
    const xmlNode *other = g_hash_table_lookup(table, name);
    if (other == element)
        mv_refuse_at(names->file->path, xmlGetLineNo(element),
                     "this <%s> defines '%s' twice; give each host a number of its own, and the rest other names",
                     element->name, name);
    if (other)
        mv_refuse_at(names->file->path, xmlGetLineNo(element),
                     "'%s' is defined twice, here and by the <%s> of line %ld; give one of them another name", name,
                     other->name, xmlGetLineNo(other));
    char *kept = g_string_chunk_insert(names->strings, name);
    g_hash_table_insert(table, kept, (void *)element);
    return kept;
}

static void define_host(mv_platform_names *names, const xmlNode *element, const char *name) {
    if (!*name)
        mv_refuse_at(names->file->path, xmlGetLineNo(element), "the id of the <%s> is empty; give it a name",
                     element->name);
    if (names->hosts->len == MV_MOST_HOSTS)
        mv_refuse_at(names->file->path, xmlGetLineNo(element), "there are more hosts than the limit of %d",
                     MV_MOST_HOSTS);
    g_ptr_array_add(names->hosts, define(names, names->points, element, name));
}

typedef struct cluster_in {
    mv_platform_names *names;
    const xmlNode *cluster;
} cluster_in;

static void define_host_of_cluster(void *context, const char *name, G_GNUC_UNUSED long number) {
    const cluster_in *where = context;
    define_host(where->names, where->cluster, name);
}

static char *router_of(const xmlNode *cluster) {
    if (mv_xml_has(cluster, "router_id"))
        return g_strdup(mv_xml_value(cluster, "router_id"));
    return g_strconcat(mv_xml_value(cluster, "prefix"), mv_xml_value(cluster, "id"), "_router",
                       mv_xml_value(cluster, "suffix"), NULL);
}

bool mv_link_is_split(const xmlNode *link) {
    return mv_is_among(mv_xml_value(link, "sharing_policy"), "SPLITDUPLEX FULLDUPLEX");
}

void mv_names_define(mv_platform_names *names, xmlNode *element) {
    const char *id = mv_xml_value(element, "id");
    if (mv_xml_is(element, "host peer"))
        define_host(names, element, id);
    if (mv_xml_is(element, "router cluster zone"))
        define(names, names->points, element, id);
    if (mv_xml_is(element, "cluster cabinet")) {
        mv_cluster_check(names->file->path, element, MV_MOST_HOSTS - (long)names->hosts->len);
        mv_cluster_visit_hosts(element, define_host_of_cluster, &(cluster_in){names, element});
    }
    if (mv_xml_is(element, "cluster") && mv_cluster_is_flat(element)) {
        g_autofree char *router = router_of(element);
        define(names, names->points, element, router);
    }
    if (mv_xml_is(element, "link backbone") && !mv_platform_ignores(element))
        define(names, names->links, element, id);
    for (int half = 0; half < 2 && mv_xml_is(element, "link") && mv_link_is_split(element); half++) {
        g_autofree char *name = g_strconcat(id, half ? "_DOWN" : "_UP", NULL);
        define(names, names->links, element, name);
    }
}

_Noreturn static void refuse_unknown(const mv_platform_names *names, GHashTable *table, const char *what,
                                     const xmlNode *user, const char *attribute) {
    mv_guess guess = {.typed = mv_xml_value(user, attribute)};
    GHashTableIter each;
    g_hash_table_iter_init(&each, table);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);)
        mv_guess_consider(&guess, name);
    mv_refuse_at(names->file->path, xmlGetLineNo(user), "the platform has no %s '%.255s' up to this <%s>%s", what,
                 guess.typed, user->name, mv_guess_advice(&guess, "; define it, or correct the name"));
}

const xmlNode *mv_names_point(mv_platform_names *names, const xmlNode *user, const char *attribute) {
    const xmlNode *found = g_hash_table_lookup(names->points, mv_xml_value(user, attribute));
    if (!found)
        refuse_unknown(names, names->points, "host, router or zone", user, attribute);
    g_hash_table_add(names->mentioned, (void *)mv_xml_value(user, attribute));
    return found;
}

bool mv_point_is_zone(const xmlNode *definition, const char *name) {
    return mv_xml_is(definition, "cluster zone") && strcmp(mv_xml_value(definition, "id"), name) == 0;
}

const xmlNode *mv_names_host(mv_platform_names *names, const xmlNode *user, const char *attribute) {
    const char *name = mv_xml_value(user, attribute);
    const xmlNode *found = g_hash_table_lookup(names->points, name);
    g_autofree char *router = found && mv_xml_is(found, "cluster") ? router_of(found) : NULL;
    if (!found)
        refuse_unknown(names, names->points, "host", user, attribute);
    if (mv_xml_is(found, "router") || mv_point_is_zone(found, name) || g_strcmp0(router, name) == 0)
        mv_refuse_at(names->file->path, xmlGetLineNo(user), "'%s' is a router or a zone; name a host", name);
    return mv_names_point(names, user, attribute);
}

static bool is_cluster(const mv_platform_names *names, const char *name, const char *end) {
    g_autofree char *id = end ? g_strndup(name, (gsize)(end - name)) : NULL;
    const xmlNode *found = id ? g_hash_table_lookup(names->points, id) : NULL;
    return found && mv_xml_is(found, "cluster");
}

/* "link_HOST" stands for both halves of the link of a peer, or of a host in a cabinet. */
static bool is_link_of_host(const mv_platform_names *names, const char *link) {
    const xmlNode *found =
        g_str_has_prefix(link, "link_") ? g_hash_table_lookup(names->points, link + strlen("link_")) : NULL;
    return found && mv_xml_is(found, "peer cabinet");
}

/* By the names that SimGrid gives to the links of clusters, topologies, cabinets and peers. */
static bool may_be_made(const mv_platform_names *names, const char *link) {
    return is_cluster(names, link, g_strrstr(link, "_link_")) ||
           is_cluster(names, link, g_strrstr(link, "_backbone")) || is_link_of_host(names, link) ||
           g_regex_match_simple("^__loopback__$|^link_.*_(UP|DOWN)$|link_(from|between|in)_", link, G_REGEX_RAW, 0);
}

const xmlNode *mv_names_link(mv_platform_names *names, const xmlNode *user, const char *attribute) {
    const xmlNode *found = g_hash_table_lookup(names->links, mv_xml_value(user, attribute));
    if (!found && !may_be_made(names, mv_xml_value(user, attribute)))
        refuse_unknown(names, names->links, "link", user, attribute);
    names->mentions_made_links |= !found;
    return found;
}
