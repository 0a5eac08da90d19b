#include "cli/platform_file.h"

#include "cli/diagnostics.h"
#include "cli/files.h"
#include "cli/units.h"

#include <libxml/parser.h>
#include <string.h>

enum { MOST_HOSTS = 2000000 };

typedef struct reader {
    const char *path;
    mv_platform_file result;
    long line;                         /* that the copy has reached */
    GHashTable *traces, *other_traces; /* by id: the nodes of all, and the set of those that give more than states */
    GPtrArray *connections;            /* the nodes that connect a trace as a state profile */
} reader;

static bool is(const xmlNode *node, const char *name) {
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

static char *attribute(const xmlNode *node, const char *name) {
    xmlChar *value = xmlGetProp(node, (const xmlChar *)name);
    char *copy = g_strdup(value ? (const char *)value : "");
    xmlFree(value);
    return copy;
}

static bool dimension_of(const char *name, mv_dimension *dimension) {
    static const char *const names[][10] = {
        [MV_BANDWIDTH] = {"bw", "bandwidth", "bb_bw", "loopback_bw", "limiter_link", "bw_in", "bw_out", "read_bw",
                          "write_bw"},
        [MV_TIME] = {"lat", "latency", "bb_lat", "loopback_lat"},
        [MV_SPEED] = {"speed"},
    };
    for (*dimension = MV_BANDWIDTH; *dimension <= MV_SPEED; ++*dimension)
        if (g_strv_contains(names[*dimension], name))
            return true;
    return false;
}

/* Speeds and wireless bandwidths come in lists. A comma separates only where a unit or an exponent precedes it. */
static char *checked_quantities(const reader *state, const xmlNode *node, const char *name, mv_dimension dimension,
                                const char *text) {
    static const char *const optional_links[] = {"bb_bw", "loopback_bw", "limiter_link", NULL}; /* 0 means none */
    GString *result = g_string_new(NULL);
    bool is_bare_list = dimension == MV_SPEED && strchr(text, 'e') && g_ascii_isdigit(text[strlen(text) - 1]);
    if (g_strv_contains(optional_links, name) && text[0] == '0' && !strpbrk(text, "123456789"))
        return g_string_free(g_string_append(result, "0Bps"), FALSE);
    for (const char *start = text, *end = text; *start; start = ++end) {
        while (*end && *end != ';' && !(*end == ',' && (is_bare_list || (end > start && g_ascii_isalpha(end[-1])))))
            end++;
        g_autofree char *item = g_strndup(start, (gsize)(end - start));
        mv_quantity quantity = mv_quantity_parse(dimension, item);
        if (quantity.fault)
            mv_refuse("%s:%ld: %s=\"%s\" %s", state->path, xmlGetLineNo(node), name, text, quantity.fault);
        g_string_append_printf(result, "%s%s", result->len ? "," : "", quantity.spelling);
        g_free(quantity.spelling);
        if (!*end)
            break;
    }
    return g_string_free(result, FALSE);
}

static void add_host(reader *state, const xmlNode *node, char *name) {
    if (state->result.hosts->len == MOST_HOSTS)
        mv_refuse("%s:%ld: the platform has more than %d hosts", state->path, xmlGetLineNo(node), MOST_HOSTS);
    g_ptr_array_add(state->result.hosts, name);
}

static void add_hosts_of_cluster(reader *state, const xmlNode *node) {
    g_autofree char *prefix = attribute(node, "prefix");
    g_autofree char *suffix = attribute(node, "suffix");
    g_autofree char *radical = attribute(node, "radical");
    g_auto(GStrv) ranges = g_strsplit(radical, ",", -1);
    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        guint64 first = 0, last = 0;
        if (!ends[0] || !g_ascii_string_to_unsigned(g_strstrip(ends[0]), 10, 0, G_MAXINT, &first, NULL) ||
            !g_ascii_string_to_unsigned(g_strstrip(ends[ends[1] != NULL]), 10, first, G_MAXINT, &last, NULL))
            mv_refuse("%s:%ld: radical=\"%s\" is not a list of numbers and ranges, like 0-7,9", state->path,
                      xmlGetLineNo(node), radical);
        for (guint64 number = first; number <= last; number++)
            add_host(state, node, g_strdup_printf("%s%" G_GUINT64_FORMAT "%s", prefix, number, suffix));
    }
}

static void take_configuration(reader *state, const xmlNode *config) {
    for (const xmlNode *node = config->children; node; node = node->next) {
        if (is(node, "prop")) {
            g_autofree char *key = attribute(node, "id");
            g_autofree char *value = attribute(node, "value");
            g_ptr_array_add(state->result.configuration, g_strconcat(key, ":", value, NULL));
        }
    }
}

static bool connects_states(const xmlNode *node) {
    g_autofree char *kind = is(node, "trace_connect") ? attribute(node, "kind") : NULL;
    return kind && g_strv_contains((const char *const[]){"", "HOST_AVAIL", "LINK_AVAIL", NULL}, kind);
}

static bool may_have_state_file(const xmlNode *node) {
    return is(node, "host") || is(node, "peer") || is(node, "link");
}

static void find_states(reader *state, xmlNode *node) {
    g_autofree char *file = may_have_state_file(node) ? attribute(node, "state_file") : NULL;
    long line = xmlGetLineNo(node);
    if (file && *file) {
        mv_state_source source = {is(node, "link"), attribute(node, "id"), line, line, g_steal_pointer(&file), "", ""};
        g_array_append_val(state->result.state_sources, source);
    } else if (is(node, "trace")) {
        g_autofree char *id = attribute(node, "id");
        if (!g_hash_table_insert(state->traces, g_strdup(id), node))
            mv_refuse("%s:%ld: there is another <trace> with the id '%s'", state->path, line, id);
    } else if (connects_states(node)) {
        g_ptr_array_add(state->connections, node);
    } else if (is(node, "trace_connect")) {
        g_hash_table_add(state->other_traces, attribute(node, "trace"));
    }
    for (xmlNode *child = xmlFirstElementChild(node); child; child = xmlNextElementSibling(child))
        find_states(state, child);
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The hosts have been sorted. Only SimGrid knows the names of all links. */
static void connect_states(reader *state, const xmlNode *connection) {
    g_autofree char *kind = attribute(connection, "kind");
    g_autofree char *id = attribute(connection, "trace");
    const xmlNode *trace = g_hash_table_lookup(state->traces, id);
    const GPtrArray *hosts = state->result.hosts;
    mv_state_source source = {.is_link = strcmp(kind, "LINK_AVAIL") == 0,
                              .element = attribute(connection, "element"),
                              .line = xmlGetLineNo(connection)};
    if (!trace)
        mv_refuse("%s:%ld: the platform has no <trace> with the id '%s'", state->path, source.line, id);
    if (!source.is_link && !bsearch(&source.element, hosts->pdata, hosts->len, sizeof(char *), by_name))
        mv_refuse("%s:%ld: the platform has no host '%s'", state->path, source.line, source.element);
    xmlChar *text = xmlNodeGetContent(trace);
    source.profile_line = xmlGetLineNo(trace);
    source.file = attribute(trace, "file");
    source.text = g_strdup(text ? (const char *)text : "");
    source.periodicity = attribute(trace, "periodicity");
    g_array_append_val(state->result.state_sources, source);
    xmlFree(text);
}

static bool is_for_simgrid(const reader *state, const xmlNode *node) {
    g_autofree char *trace = is(node, "trace") ? attribute(node, "id") : NULL;
    return trace ? g_hash_table_contains(state->other_traces, trace) : !connects_states(node);
}

static void append_escaped(reader *state, const char *text) {
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append(state->result.xml, escaped);
    for (const char *newline = text; (newline = strchr(newline, '\n')); newline++)
        state->line++;
}

static void copy_attributes(reader *state, const xmlNode *node) {
    for (const xmlAttr *each = node->properties; each; each = each->next) {
        const char *name = (const char *)each->name;
        mv_dimension dimension;
        if (strcmp(name, "state_file") == 0 && may_have_state_file(node))
            continue;
        g_autofree char *text = attribute(node, name);
        g_autofree char *checked =
            dimension_of(name, &dimension) ? checked_quantities(state, node, name, dimension, text) : NULL;
        state->result.needs_kernel |= (g_str_has_suffix(name, "_file") && *text) || is(node, "trace_connect") ||
                                      (strcmp(name, "sharing_policy") == 0 && strcmp(text, "WIFI") == 0);
        g_string_append_printf(state->result.xml, " %s=\"", name);
        append_escaped(state, checked ? checked : text);
        g_string_append_c(state->result.xml, '"');
    }
}

static void copy_element(reader *state, const xmlNode *node) {
    GString *xml = state->result.xml;
    for (; state->line < xmlGetLineNo(node); state->line++)
        g_string_append_c(xml, '\n');
    if (is(node, "host") || is(node, "peer"))
        add_host(state, node, attribute(node, "id"));
    if (is(node, "cluster") || is(node, "cabinet"))
        add_hosts_of_cluster(state, node);
    g_string_append_printf(xml, "<%s", node->name);
    copy_attributes(state, node);
    g_string_append_c(xml, '>');
    for (const xmlNode *child = node->children; child; child = child->next) {
        if (is(child, "config"))
            take_configuration(state, child);
        else if (child->type == XML_ELEMENT_NODE && is_for_simgrid(state, child))
            copy_element(state, child);
        else if (is(node, "trace") && (child->type == XML_TEXT_NODE || child->type == XML_CDATA_SECTION_NODE))
            append_escaped(state, (const char *)child->content);
    }
    g_string_append_printf(xml, "</%s>", node->name);
}

static void refuse_malformed(void *path, xmlError *error) {
    if (error->level == XML_ERR_FATAL)
        mv_refuse("%s:%d: the XML is malformed or cut short: %s", (const char *)path, error->line,
                  g_strstrip(g_strdelimit(g_strdup(error->message), "\n", ' ')));
}

mv_platform_file mv_platform_file_read(const char *path) {
    g_autoptr(GBytes) contents = mv_read_file("platform", path);
    const char *bytes = g_bytes_get_data(contents, NULL);
    if (g_bytes_get_size(contents) == 0)
        mv_refuse("%s is empty; a platform is XML with a <platform> element", path);
    if (g_str_has_prefix(bytes, "\177ELF"))
        mv_refuse("%s is a compiled platform, and only XML ones are supported", path);
    xmlSetStructuredErrorFunc((void *)path, (xmlStructuredErrorFunc)refuse_malformed);
    xmlDoc *document =
        xmlReadMemory(bytes, (int)g_bytes_get_size(contents), NULL, NULL, XML_PARSE_NONET | XML_PARSE_BIG_LINES);
    xmlNode *root = xmlDocGetRootElement(document);
    if (!root || !is(root, "platform"))
        mv_refuse("%s is not a SimGrid platform: its outermost element is not <platform>", path);
    g_autoptr(GHashTable) traces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) other_traces = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) connections = g_ptr_array_new();
    reader state = {
        path,
        {g_string_new("<?xml version=\"1.0\"?><!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">"),
         g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
         g_array_new(FALSE, FALSE, sizeof(mv_state_source)), false},
        1,
        traces,
        other_traces,
        connections};
    find_states(&state, root);
    copy_element(&state, root);
    if (state.result.hosts->len == 0)
        mv_refuse("%s describes no host", path);
    g_ptr_array_sort(state.result.hosts, by_name);
    for (guint i = 0; i < connections->len; i++)
        connect_states(&state, connections->pdata[i]);
    xmlFreeDoc(document);
    return state.result;
}
