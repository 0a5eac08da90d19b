#include "sim/platform/node_properties.h"

#include "sim/platform/platform_values.h"
#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/units.h"

#include <string.h>

#define NAMES "sockets cores_per_cache memory_bandwidth"

static double count_in(const char *path, const xmlNode *property, const char *text) {
    long cores = 1, count = 0;
    mv_whole_number(mv_xml_value(property->parent, "core"), 1, G_MAXINT, &cores);
    if (!mv_whole_number(text, 1, cores, &count))
        mv_refuse_value(path, property, "value",
                        "of %s must be a whole number from 1 to %ld, which is core= of its <%s>",
                        mv_xml_value(property, "id"), cores, property->parent->name);
    return (double)count;
}

static double bandwidth_in(const char *path, const xmlNode *property, const char *text) {
    mv_quantity quantity = mv_quantity_parse(MV_BANDWIDTH, text);
    if (quantity.fault)
        mv_refuse_value(path, property, "value", "%s", quantity.fault);
    if (quantity.value < 1e6 || quantity.value > 1e18)
        mv_refuse_value(path, property, "value",
                        "of memory_bandwidth must be from 1e6 to 1e18 bytes a second; give it a unit, like 200GBps");
    g_free(quantity.spelling);
    return quantity.value;
}

void mv_check_node_property(const char *path, xmlNode *element) {
    if (!mv_xml_is(element, "prop") || mv_xml_is(element->parent, "config"))
        return;
    g_autofree char *typed = g_strdelimit(mv_plain(mv_xml_value(element, "id")), "- ", '_');
    g_autofree char *name = mv_listed_spelling(typed, NAMES);
    if (!name)
        return;
    if (!mv_xml_is(element->parent, "cluster host")) {
        mv_warn("%s:%ld: %s has an effect only on a <cluster> or a <host>", path, xmlGetLineNo(element), name);
        return;
    }
    g_autofree char *text = mv_plain(mv_xml_value(element, "value"));
    double value = (strcmp(name, "memory_bandwidth") == 0 ? bandwidth_in : count_in)(path, element, text);
    g_autofree char *number = g_strdup_printf("%.17g", value);
    mv_xml_set(element, "id", name);
    mv_xml_set(element, "value", number);
}
