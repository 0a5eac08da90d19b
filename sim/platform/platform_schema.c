#include "sim/platform/platform_schema.h"

#include "sim/platform/platform_values.h"
#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/units.h"

#include <string.h>

#define TRACES "trace trace_connect"
#define POLICIES "SHARED SPLITDUPLEX FULLDUPLEX FATPIPE"

typedef struct element_rule {
    const char *names, *children;
} element_rule;

static const element_rule element_rules[] = {
    {"platform", "config random cluster " MV_ZONES " " TRACES},
    {MV_ZONES, "prop host router link backbone host_link cabinet peer cluster " MV_ZONES " " MV_ROUTES " " TRACES},
    {"host", "prop disk"},
    {"config cluster link disk", "prop"},
    {MV_ROUTES, "link_ctn"},
    {"prop router backbone host_link cabinet peer link_ctn random " TRACES, ""},
};

typedef struct attribute_rule {
    const char *elements, *name;
    mv_value_kind kind;
    bool is_required;
    const char *text; /* the choices; or what SimGrid is given in its absence */
} attribute_rule;

static const attribute_rule attribute_rules[] = {
    {"platform", "version", MV_ANY_TEXT, false, NULL},
    {"host router link backbone host_link cabinet peer cluster link_ctn trace " MV_ZONES, "id", MV_A_NAME, true, NULL},
    {"prop", "id", MV_ANY_TEXT, true, NULL},
    {"config disk", "id", MV_ANY_TEXT, false, NULL},
    {"prop", "value", MV_ANY_TEXT, true, NULL},
    {MV_ZONES, "routing", MV_A_CHOICE, true, "Full Floyd Dijkstra DijkstraCache Cluster Vivaldi Wifi None"},
    {"cluster cabinet", "prefix", MV_A_NAME, false, ""},
    {"cluster cabinet", "suffix", MV_A_NAME, false, ""},
    {"cluster cabinet", "radical", MV_ANY_TEXT, true, NULL},
    {"host cluster", "speed", MV_SPEEDS, true, NULL},
    {"cabinet peer", "speed", MV_A_SPEED, true, NULL},
    {"host cluster", "core", MV_CORES, false, NULL},
    {"host", "pstate", MV_A_PSTATE, false, NULL},
    {"host peer router", "coordinates", MV_COORDINATES, false, NULL},
    {"host peer", "speed_file", MV_ANY_TEXT, false, NULL},
    {"host peer link", "state_file", MV_ANY_TEXT, false, NULL},
    {"cluster cabinet", "bw", MV_A_BANDWIDTH, true, NULL},
    {"cluster cabinet", "lat", MV_A_TIME, true, NULL},
    {"cluster", "sharing_policy", MV_A_CHOICE, false, POLICIES},
    {"cluster", "topology", MV_A_CHOICE, false, "FLAT TORUS FAT_TREE DRAGONFLY"},
    {"cluster", "topo_parameters", MV_ANY_TEXT, false, NULL},
    {"cluster", "bb_bw", MV_A_BANDWIDTH_OR_0, false, NULL},
    {"cluster", "bb_lat", MV_A_TIME, false, NULL},
    {"cluster", "bb_sharing_policy", MV_A_CHOICE, false, "SHARED FATPIPE"},
    {"cluster", "router_id", MV_A_NAME, false, NULL},
    {"cluster", "limiter_link", MV_A_BANDWIDTH_OR_0, false, NULL},
    {"cluster", "loopback_bw", MV_A_BANDWIDTH_OR_0, false, NULL},
    {"cluster", "loopback_lat", MV_A_TIME, false, NULL},
    {"peer", "bw_in", MV_A_BANDWIDTH, true, NULL},
    {"peer", "bw_out", MV_A_BANDWIDTH, true, NULL},
    {"peer", "lat", MV_A_TIME, false, NULL},
    {"disk", "read_bw", MV_A_BANDWIDTH, true, NULL},
    {"disk", "write_bw", MV_A_BANDWIDTH, true, NULL},
    {"link", "bandwidth", MV_BANDWIDTHS, true, NULL},
    {"link", "latency", MV_A_TIME, false, "0s"},
    {"link", "bandwidth_file", MV_ANY_TEXT, false, NULL},
    {"link", "latency_file", MV_ANY_TEXT, false, NULL},
    {"link", "sharing_policy", MV_A_CHOICE, false, POLICIES " WIFI"},
    {"backbone", "bandwidth", MV_A_BANDWIDTH, true, NULL},
    {"backbone", "latency", MV_A_TIME, true, NULL},
    {"host_link", "up", MV_A_NAME, true, NULL},
    {"host_link", "down", MV_A_NAME, true, NULL},
    {MV_ROUTES, "src", MV_ANY_TEXT, true, NULL},
    {MV_ROUTES, "dst", MV_ANY_TEXT, true, NULL},
    {MV_ZONE_ROUTES, "gw_src", MV_ANY_TEXT, true, NULL},
    {MV_ZONE_ROUTES, "gw_dst", MV_ANY_TEXT, true, NULL},
    {"route zoneRoute ASroute", "symmetrical", MV_A_CHOICE, false, "YES NO"},
    {"link_ctn", "direction", MV_A_CHOICE, false, "UP DOWN NONE"},
    {"trace", "file", MV_ANY_TEXT, false, NULL},
    {"trace", "periodicity", MV_ANY_TEXT, false, NULL},
    {"trace_connect", "kind", MV_A_CHOICE, false, "HOST_AVAIL LINK_AVAIL SPEED BANDWIDTH LATENCY"},
    {"trace_connect", "trace", MV_ANY_TEXT, true, NULL},
    {"trace_connect", "element", MV_ANY_TEXT, true, NULL},
};

/* Names that are easily taken for one another, though they are spelt differently. */
static const char *const synonyms[] = {"bw bandwidth", "lat latency",     "speed power flops",       "core cores cpus",
                                       "id name",      "src source from", "dst destination dest to", "radical range"};

typedef struct checker {
    mv_xml_file *file;
    GHashTable *rules_of; /* by the name of an element: an array of its attribute_rule */
    bool is_version_3;
    const mv_xml_attribute *without_unit; /* the first */
} checker;

static const element_rule *rule_of(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(element_rules); i++)
        if (mv_is_among(name, element_rules[i].names))
            return &element_rules[i];
    return NULL;
}

static const GPtrArray *attribute_rules_of(const checker *state, const mv_xml_element *element) {
    GPtrArray *rules = g_hash_table_lookup(state->rules_of, element->name);
    if (rules)
        return rules;
    rules = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(attribute_rules); i++)
        if (mv_xml_is(element, attribute_rules[i].elements))
            g_ptr_array_add(rules, (void *)&attribute_rules[i]);
    g_hash_table_insert(state->rules_of, (void *)element->name, rules);
    return rules;
}

static const char *home_of(const mv_xml_element *element) {
    if (mv_xml_is(element, "cabinet backbone host_link"))
        return "a <zone routing=\"Cluster\">";
    if (mv_xml_is(element, "peer"))
        return "a <zone routing=\"Vivaldi\">";
    if (mv_xml_is(element, "config random platform"))
        return "the top of <platform>";
    return mv_xml_is(element, "link_ctn") ? "a <route>" : mv_xml_is(element, "disk prop") ? "a <host>" : "a <zone>";
}

bool mv_platform_ignores(const mv_xml_element *element) {
    return mv_xml_is(element, "backbone host_link") && mv_xml_is(element->parent, MV_ZONES) &&
           strcmp(mv_xml_value(element->parent, "routing"), "Cluster") != 0;
}

static void check_place(const char *path, const mv_xml_element *element) {
    const mv_xml_element *parent = element->parent;
    const char *allowed = rule_of(parent->name)->children, *routing = mv_xml_value(parent, "routing");
    bool suits_routing = mv_xml_is(element, "peer") ? strcmp(routing, "Vivaldi") == 0
                                                    : !mv_xml_is(element, "cabinet") || strcmp(routing, "Cluster") == 0;
    if (mv_platform_ignores(element))
        mv_warn("%s:%d: <%s> has no effect outside %s", path, element->line, element->name, home_of(element));
    if (mv_xml_is(element, allowed) && suits_routing)
        return;
    if (mv_xml_is(element, "actor process"))
        mv_refuse_at(path, element->line, "<%s> belongs to a deployment; remove it, and place ranks with -hostfile",
                     element->name);
    if (mv_xml_is(element, "include xi:include"))
        mv_refuse_at(path, element->line, "<%s> is not supported; paste the text of that file here", element->name);
    if (mv_xml_is(element, "storage storage_type mount model_prop"))
        mv_refuse_at(path, element->line, "SimGrid no longer has <%s>; remove it", element->name);
    if (rule_of(element->name))
        mv_refuse_at(path, element->line, "<%s> cannot stand in this <%s>; %s %s", element->name, parent->name,
                     mv_xml_is(parent, MV_ROUTES) && mv_xml_is(element, "link") ? "write <link_ctn>, or move it to"
                                                                                : "move it to",
                     home_of(element));
    g_autofree char *list = g_strdup_printf("; it can hold: %s", *allowed ? allowed : "nothing");
    mv_refuse_at(path, element->line, "<%s> has no element <%.80s>%s", parent->name, element->name,
                 mv_advice_among(element->name, allowed, list));
}

_Noreturn static void refuse_attribute(const checker *state, const mv_xml_element *element,
                                       const mv_xml_attribute *attribute) {
    const GPtrArray *rules = attribute_rules_of(state, element);
    GString *list = g_string_new("; it has:");
    mv_guess guess = {.typed = attribute->name};
    const char *meant = NULL;
    for (guint i = 0; i < rules->len; i++) {
        const char *name = ((const attribute_rule *)rules->pdata[i])->name;
        g_string_append_printf(list, " %s", name);
        mv_guess_consider(&guess, name);
        for (size_t group = 0; group < G_N_ELEMENTS(synonyms); group++)
            if (mv_is_among(name, synonyms[group]) && *mv_advice_among(attribute->name, synonyms[group], ""))
                meant = name;
    }
    guess.best = guess.best ? guess.best : meant;
    mv_refuse_at(state->file->path, attribute->line, "<%s> has no attribute '%.80s'%s", element->name, attribute->name,
                 mv_guess_advice(&guess, list->str));
}

static void modernize(const checker *state, const mv_xml_element *element, mv_xml_attribute *attribute) {
    const char *name = strcmp(attribute->name, "availability_file") == 0              ? "speed_file"
                       : state->is_version_3 && strcmp(attribute->name, "power") == 0 ? "speed"
                                                                                      : NULL;
    if (name && !mv_xml_attribute_of(element, name))
        attribute->name = name;
    if (strcmp(attribute->name, "kind") == 0 && strcmp(attribute->value, "POWER") == 0)
        attribute->value = "SPEED";
}

/* False if it says nothing, and is to be left out. */
static bool respell_attribute(checker *state, const mv_xml_element *element, mv_xml_attribute *attribute) {
    const GPtrArray *rules = attribute_rules_of(state, element);
    const attribute_rule *rule = NULL;
    modernize(state, element, attribute);
    for (guint i = 0; !rule && i < rules->len; i++)
        if (strcmp(((const attribute_rule *)rules->pdata[i])->name, attribute->name) == 0)
            rule = rules->pdata[i];
    if (g_str_has_prefix(attribute->name, "xsi:") || g_str_has_prefix(attribute->name, "xml:"))
        return false;
    if (!rule)
        refuse_attribute(state, element, attribute);
    if (!*attribute->value && !rule->is_required)
        return false;
    bool lacks_unit = false;
    g_autofree char *value = mv_platform_value(state->file->path, attribute, rule->kind, rule->text, &lacks_unit);
    if (strcmp(value, attribute->value) != 0)
        attribute->value = g_string_chunk_insert_const(state->file->strings, value);
    if (lacks_unit && !state->without_unit)
        state->without_unit = attribute;
    return *value || rule->is_required;
}

static void respell_attributes(checker *state, mv_xml_element *element) {
    const GPtrArray *rules = attribute_rules_of(state, element);
    int kept = 0;
    for (int i = 0; i < element->attribute_count; i++) {
        element->attributes[kept] = element->attributes[i];
        kept += respell_attribute(state, element, &element->attributes[kept]);
    }
    element->attribute_count = kept;
    for (guint i = 0; i < rules->len; i++) {
        const attribute_rule *rule = rules->pdata[i];
        if (rule->is_required && !mv_xml_attribute_of(element, rule->name))
            mv_refuse_at(state->file->path, element->line, "<%s> lacks the attribute '%s'; add %s=\"...\"",
                         element->name, rule->name, rule->name);
    }
}

static void check_lists(const char *path, const mv_xml_element *element) {
    const mv_xml_attribute *pstate = mv_xml_attribute_of(element, "pstate");
    const mv_xml_attribute *bandwidth = mv_xml_attribute_of(element, "bandwidth");
    if (bandwidth && strchr(bandwidth->value, ',') && strcmp(mv_xml_value(element->parent, "routing"), "Wifi") != 0)
        mv_refuse_value(path, bandwidth,
                        "is a list, which only the link of a Wifi zone has; write one value, with no comma");
    if (!pstate)
        return;
    g_auto(GStrv) speeds = g_strsplit(mv_xml_value(element, "speed"), ",", -1);
    long number = 0;
    if (!mv_whole_number(pstate->value, 0, (long)g_strv_length(speeds) - 1, &number))
        mv_refuse_value(path, pstate, "is none of the host's speeds, which count from 0 to %u",
                        g_strv_length(speeds) - 1);
    if (g_ascii_strtod(speeds[number], NULL) == 0)
        mv_refuse_value(path, pstate, "selects a speed of zero; choose another");
}

/* Version 3 has other names for a few things. Before that, routes were written differently. */
static bool is_version_3(const mv_xml_file *file) {
    const mv_xml_attribute *attribute = mv_xml_attribute_of(file->root, "version");
    double version = 4.1;
    if (attribute && (!mv_real_number(attribute->value, &version) || version > 4.1))
        mv_refuse_value(file->path, attribute, "is no version of the format; write 4.1, whatever SimGrid's version is");
    if (attribute && version < 3)
        mv_refuse_value(file->path, attribute, "is too old; convert the file to 4.1 with SimGrid's simgrid_update_xml");
    return version < 4;
}

/* What looks like a tag that has lost its start must not be dropped. */
static void check_stray_text(const char *path, const mv_xml_element *element) {
    const char *text = g_strchomp(element->text->str);
    if (strpbrk(text, "=>"))
        mv_refuse_at(path, element->text_line,
                     "the text '%.40s' stands outside any tag; mend its tag, or put it in <!-- -->", text);
    mv_warn("%s:%d: the text '%.40s' stands outside any tag, and is ignored", path, element->text_line, text);
}

void mv_platform_respell(mv_xml_file *file) {
    if (!mv_xml_is(file->root, "platform"))
        mv_refuse_at(file->path, file->root->line,
                     "this is not a SimGrid platform: its outermost element is <%.80s>, and must be <platform>",
                     file->root->name);
    g_autoptr(GHashTable) rules_of = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    checker state = {file, rules_of, is_version_3(file), NULL};
    for (mv_xml_element *element = file->root; element; element = mv_xml_following(element)) {
        if (element->parent)
            check_place(file->path, element);
        if (element->text && !mv_xml_is(element, "trace"))
            check_stray_text(file->path, element);
        if (mv_xml_is(element, "random")) /* which SimGrid ignores */
            element->attribute_count = 0;
        respell_attributes(&state, element);
        check_lists(file->path, element);
    }
    if (state.without_unit && !state.is_version_3)
        mv_warn("%s:%d: %s has no unit, and is taken as %s", file->path, state.without_unit->line,
                state.without_unit->name, state.without_unit->value);
}

void mv_platform_append_defaults(GString *xml, const mv_xml_element *element) {
    for (const attribute_rule *rule = attribute_rules; rule < attribute_rules + G_N_ELEMENTS(attribute_rules); rule++)
        if (rule->text && rule->kind != MV_A_CHOICE && mv_xml_is(element, rule->elements) &&
            !mv_xml_attribute_of(element, rule->name))
            g_string_append_printf(xml, " %s=\"%s\"", rule->name, rule->text);
}
