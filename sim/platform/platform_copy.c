#include "sim/platform/platform_copy.h"

#include "sim/platform/platform_cluster.h"
#include "sim/platform/platform_schema.h"
#include "support/files.h"

#include <string.h>
#include <sys/resource.h>

enum { FEW_FILES = 256 };

typedef struct writer {
    const mv_platform_file *platform;
    GString *xml;
    long line;                 /* that the copy has reached */
    GHashTable *used;          /* the names of hosts */
    GHashTable *link_profiles; /* from the name of a link to the text of its attributes for them */
} writer;

static void append_escaped(GString *xml, const char *text) {
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append(xml, g_strdelimit(escaped, "\n", ' '));
}

typedef struct pruning {
    const writer *to;
    GString *radical;
    long first, last; /* of the range that is yet to be written; none if last < 0 */
    long kept, all;
} pruning;

static void write_range(pruning *state) {
    if (state->last >= 0)
        g_string_append_printf(state->radical, "%s%ld-%ld", state->radical->len ? "," : "", state->first, state->last);
}

static void keep_if_needed(void *context, const char *name, long number) {
    pruning *state = context;
    if (state->all++ > 0 && !g_hash_table_contains(state->to->used, name) &&
        !g_hash_table_contains(state->to->platform->names.mentioned, name))
        return;
    if (state->last < 0 || number != state->last + 1) {
        write_range(state);
        state->first = number;
    }
    state->last = number;
    state->kept++;
}

/* An idle host of a flat cluster has no effect on the others, and SimGrid takes kilobytes for each. */
static void append_radical(const writer *to, const xmlNode *cluster, const char *whole) {
    g_autoptr(GString) radical = g_string_new(NULL);
    pruning state = {.to = to, .radical = radical, .last = -1};
    if (mv_cluster_is_flat(cluster) && !to->platform->names.mentions_made_links)
        mv_cluster_visit_hosts(cluster, keep_if_needed, &state);
    write_range(&state);
    g_string_append(to->xml, state.kept < state.all / 2 ? radical->str : whole);
}

/* A route from a host to itself. If that is symmetrical, some kinds of routing add it twice and then refuse it. */
static bool is_loopback(const xmlNode *element) {
    return mv_xml_is(element, "route") && strcmp(mv_xml_value(element, "src"), mv_xml_value(element, "dst")) == 0;
}

static void copy_attributes(const writer *to, const xmlNode *element) {
    g_string_append(to->xml, is_loopback(element) ? " symmetrical=\"NO\"" : "");
    for (const xmlAttr *each = element->properties; each; each = each->next) {
        const char *name = (const char *)each->name;
        if (g_str_has_suffix(name, "_file") || (strcmp(name, "symmetrical") == 0 && is_loopback(element)))
            continue;
        g_string_append_printf(to->xml, " %s=\"", name);
        if (strcmp(name, "radical") == 0)
            append_radical(to, element, mv_xml_value(element, name));
        else
            append_escaped(to->xml, mv_xml_value(element, name));
        g_string_append_c(to->xml, '"');
    }
    const char *profiles =
        mv_xml_is(element, "link") ? g_hash_table_lookup(to->link_profiles, mv_xml_value(element, "id")) : NULL;
    g_string_append(to->xml, profiles ? profiles : "");
}

/* SimGrid wants properties first and routes last. -1 for what it does not get. */
static int turn_of(const xmlNode *element) {
    if (mv_xml_is(element, "config random trace trace_connect") || mv_platform_ignores(element))
        return -1;
    return mv_xml_is(element, "prop") ? 0 : mv_xml_is(element, MV_ROUTES) ? 2 : 1;
}

/* SimGrid 4.1 crashes on a torus, a fat tree or a dragonfly that is in no zone. Returns whether it has opened one. */
static bool open_missing_zone(const writer *to, const xmlNode *element) {
    if (element->parent != to->platform->file.root || !mv_xml_is(element, "cluster") || mv_cluster_is_flat(element))
        return false;
    g_autoptr(GString) name = g_string_new("outside");
    while (g_hash_table_contains(to->platform->names.points, name->str))
        g_string_append_c(name, '_');
    g_string_append_printf(to->xml, "<zone id=\"%s\" routing=\"Full\">", name->str);
    return true;
}

static void copy_children(writer *to, const xmlNode *parent) {
    for (int turn = 0; turn < 3; turn++) {
        for (const xmlNode *child = mv_xml_first(parent); child; child = mv_xml_next(child)) {
            if (turn_of(child) != turn)
                continue;
            for (; to->line < xmlGetLineNo(child); to->line++)
                g_string_append_c(to->xml, '\n');
            bool has_own_zone = open_missing_zone(to, child);
            g_string_append_printf(to->xml, "<%s", child->name);
            copy_attributes(to, child);
            g_string_append_c(to->xml, '>');
            copy_children(to, child);
            g_string_append_printf(to->xml, "</%s>%s", child->name, has_own_zone ? "</zone>" : "");
        }
    }
}

static int file_holding(GHashTable *files, const mv_time_profile *profile) {
    struct rlimit limit;
    if (g_hash_table_size(files) == FEW_FILES && getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    if (!g_hash_table_contains(files, profile))
        g_hash_table_insert(files, (void *)profile,
                            GINT_TO_POINTER(mv_memory_file(profile->simgrid_text->str, profile->simgrid_text->len)));
    return GPOINTER_TO_INT(g_hash_table_lookup(files, profile));
}

/* SimGrid 3.32 takes a link's profile only from a file, finds no file by an absolute path, and aborts when it meets
 * one path twice. So each use spells the way from the copy, which is in /proc/self/fd, differently. */
static void add_link_profile(const writer *to, const mv_profile_use *use, int file, guint number) {
    GString *text = g_string_new(g_hash_table_lookup(to->link_profiles, use->name));
    g_string_append_printf(text, " %s_file=\"../../../proc/", use->kind == MV_OF_LATENCY ? "latency" : "bandwidth");
    for (; number > 0; number /= 2)
        g_string_append(text, number % 2 ? "./" : "/");
    g_string_append_printf(text, "self/fd/%d\"", file);
    g_hash_table_insert(to->link_profiles, (void *)use->name, g_string_free(text, FALSE));
}

/* Returns the traces of hosts. */
static GString *take_profiles(const writer *to) {
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    GString *traces = g_string_new(NULL);
    for (guint i = 0; i < to->platform->profiles->len; i++) {
        const mv_profile_use *use = &g_array_index(to->platform->profiles, mv_profile_use, i);
        if (use->kind == MV_OF_STATE || !use->profile || use->profile->simgrid_text->len == 0)
            continue;
        if (use->is_link) {
            add_link_profile(to, use, file_holding(files, use->profile), i);
        } else if (g_hash_table_contains(to->used, use->name)) {
            g_string_append_printf(traces, "<trace id=\"%u\" periodicity=\"0\">%s</trace>", i,
                                   use->profile->simgrid_text->str);
            g_string_append_printf(traces, "<trace_connect kind=\"SPEED\" trace=\"%u\" element=\"", i);
            append_escaped(traces, use->name);
            g_string_append(traces, "\"/>");
        }
    }
    return traces;
}

GString *mv_platform_copy(const mv_platform_file *platform, const GPtrArray *used_hosts) {
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) link_profiles = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < used_hosts->len; i++)
        g_hash_table_add(used, used_hosts->pdata[i]);
    writer to = {platform, g_string_new(MV_PLATFORM_HEAD "<platform version=\"4.1\">"), 1, used, link_profiles};
    g_autoptr(GString) traces = take_profiles(&to);
    copy_children(&to, platform->file.root);
    return g_string_append(g_string_append(to.xml, traces->str), "</platform>");
}
