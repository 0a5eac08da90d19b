#include "sim/platform/platform_schema.h"

#include "platform_dtd.h"
#include "sim/platform/platform_values.h"
#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/units.h"

#include <libxml/parser.h>
#include <string.h>

bool mv_platform_ignores(const xmlNode *element) {
    return mv_xml_is(element, "backbone host_link") && strcmp(mv_xml_value(element->parent, "routing"), "Cluster") != 0;
}

/* Version 3 has other names for a few things. Before that, routes were written differently. */
static bool is_version_3(const mv_xml_file *file) {
    double version = 4.1;
    if (mv_xml_has(file->root, "version") &&
        (!mv_real_number(mv_xml_value(file->root, "version"), &version) || version > 4.1))
        mv_refuse_value(file->path, file->root, "version",
                        "is no version of the format; write 4.1, whatever SimGrid's version is");
    if (version < 3)
        mv_refuse_value(file->path, file->root, "version",
                        "is too old; convert the file to 4.1 with SimGrid's simgrid_update_xml");
    return version < 4;
}

static void rename_attribute(xmlNode *element, const char *from, const char *to) {
    if (!mv_xml_has(element, to))
        xmlNodeSetName((xmlNode *)xmlHasProp(element, BAD_CAST from), BAD_CAST to);
}

static void rename_as_in_version_4_1(xmlNode *element, bool is_of_version_3) {
    static const char *const elements[][2] = {
        {"AS", "zone"}, {"ASroute", "zoneRoute"}, {"bypassASroute", "bypassZoneRoute"}};
    for (size_t i = 0; i < G_N_ELEMENTS(elements); i++)
        if (mv_xml_is(element, elements[i][0]))
            xmlNodeSetName(element, BAD_CAST elements[i][1]);
    rename_attribute(element, "availability_file", "speed_file");
    if (is_of_version_3)
        rename_attribute(element, "power", "speed");
    if (strcmp(mv_xml_value(element, "kind"), "POWER") == 0)
        mv_xml_set(element, "kind", "SPEED");
}

_Noreturn static void refuse_child(const char *path, const xmlNode *child) {
    const char *name = (const char *)child->name;
    xmlDtd *dtd = child->doc->extSubset;
    const xmlChar *allowed[32] = {NULL};
    int count = 0;
    xmlValidGetPotentialChildren(xmlGetDtdElementDesc(dtd, child->parent->name)->content, allowed, &count,
                                 G_N_ELEMENTS(allowed) - 1);
    char *list = g_strjoinv(" ", (char **)allowed + 1); /* the first is #PCDATA */
    const char *advice = g_strconcat("; it can hold: ", list, NULL);
    if (mv_xml_is(child, "actor process"))
        advice = "; that belongs to a deployment, so remove it, and place ranks with -hostfile";
    else if (mv_xml_is(child, "include xi:include"))
        advice = "; including is not supported, so paste the text of that file here";
    else if (mv_xml_is(child->parent, "platform") && mv_xml_is(child, "host router link " MV_ROUTES))
        advice = "; move it to a <zone>";
    else if (!xmlGetDtdElementDesc(dtd, child->name))
        advice = mv_advice_among(name, list, advice);
    mv_refuse_at(path, xmlGetLineNo(child), "<%s> has no element <%.80s>%s", child->parent->name, name, advice);
}

static void refuse_invalid(void *path, xmlError *error) {
    const xmlNode *element = error->node;
    for (const xmlNode *child = mv_xml_first(element); child; child = mv_xml_next(child))
        if (error->code == XML_DTD_INVALID_CHILD && g_strcmp0(error->str1, (const char *)child->name) == 0)
            refuse_child(path, child);
    mv_refuse_at(path, xmlGetLineNo(element), "the platform is not valid: %.*s", (int)strcspn(error->message, "\n"),
                 error->message);
}

_Noreturn static void refuse_attribute(const char *path, const xmlNode *element, const char *name) {
    GString *list = g_string_new(NULL);
    for (const xmlNode *each = element->doc->extSubset->children; each; each = each->next)
        if (each->type == XML_ATTRIBUTE_DECL && xmlStrEqual(((const xmlAttribute *)each)->elem, element->name))
            g_string_append_printf(list, "%s%s", list->len ? " " : "", each->name);
    mv_refuse_at(path, xmlGetLineNo(element), "<%s> has no attribute '%.80s'%s", element->name, name,
                 mv_advice_among(name, list->str, g_strconcat("; it has: ", list->str, NULL)));
}

/* An optional attribute that says nothing is removed. A missing unit gets a warning while *warns, which it clears. */
static void respell_attribute(const char *path, xmlAttr *attribute, bool *warns) {
    xmlNode *element = attribute->parent;
    const char *name = (const char *)attribute->name;
    const xmlAttribute *declared = xmlGetDtdAttrDesc(element->doc->extSubset, element->name, attribute->name);
    if (!declared)
        refuse_attribute(path, element, name);
    bool is_required = declared->def == XML_ATTRIBUTE_REQUIRED, lacks_unit = false;
    g_autofree char *value = is_required || *mv_xml_value(element, name)
                                 ? mv_platform_value(path, element, name, declared->tree, &lacks_unit)
                                 : g_strdup("");
    if (lacks_unit && *warns)
        mv_warn("%s:%ld: %s has no unit, and is taken as %s", path, xmlGetLineNo(element), name, value);
    *warns &= !lacks_unit;
    if (!*value && !is_required)
        xmlRemoveProp(attribute);
    else if (strcmp(value, mv_xml_value(element, name)) != 0)
        mv_xml_set(element, name, value);
}

static void respell_attributes(const char *path, xmlNode *element, bool *warns) {
    for (xmlAttr *each = element->properties, *next; each; each = next) {
        next = each->next;
        if (each->ns || xmlStrchr(each->name, ':') || mv_xml_is(element, "random")) /* which SimGrid ignores */
            xmlRemoveProp(each);
    }
    for (xmlAttr *each = element->properties, *next; each; each = next) {
        next = each->next;
        respell_attribute(path, each, warns);
    }
    const xmlElement *declared = xmlGetDtdElementDesc(element->doc->extSubset, element->name);
    for (const xmlAttribute *each = declared->attributes; each; each = each->nexth)
        if (each->defaultValue && !xmlHasProp(element, each->name))
            xmlSetProp(element, each->name, each->defaultValue);
}

static void check_routing(const char *path, const xmlNode *element) {
    const char *needed = mv_xml_is(element, "peer") ? "Vivaldi" : mv_xml_is(element, "cabinet") ? "Cluster" : NULL;
    if (needed && strcmp(mv_xml_value(element->parent, "routing"), needed) != 0)
        mv_refuse_at(path, xmlGetLineNo(element),
                     "<%s> cannot stand in this <zone>; move it to a <zone routing=\"%s\">", element->name, needed);
    if (mv_platform_ignores(element))
        mv_warn("%s:%ld: <%s> has no effect outside a <zone routing=\"Cluster\">", path, xmlGetLineNo(element),
                element->name);
}

/* What looks like a tag that has lost its start must not be dropped. */
static void check_stray_text(const char *path, const xmlNode *element) {
    for (const xmlNode *each = element->children; each; each = each->next) {
        g_autofree char *text = each->type == XML_TEXT_NODE ? mv_plain((const char *)each->content) : NULL;
        if (text && strpbrk(text, "=>"))
            mv_refuse_at(path, xmlGetLineNo(element),
                         "in this <%s>, the text '%.40s' stands outside any tag; mend its tag, or put it in <!-- -->",
                         element->name, text);
        if (text && *text)
            mv_warn("%s:%ld: in this <%s>, the text '%.40s' stands outside any tag, and is ignored", path,
                    xmlGetLineNo(element), element->name, text);
    }
}

void mv_platform_respell(const mv_xml_file *file) {
    if (!mv_xml_is(file->root, "platform"))
        mv_refuse_at(file->path, xmlGetLineNo(file->root),
                     "this is not a SimGrid platform: its outermost element is <%.80s>, and must be <platform>",
                     file->root->name);
    xmlDoc *document = file->root->doc;
    bool is_of_version_3 = is_version_3(file), warns_of_units = !is_of_version_3;
    for (xmlNode *each = file->root; each; each = mv_xml_following(each))
        rename_as_in_version_4_1(each, is_of_version_3);
    document->extSubset =
        xmlIOParseDTD(NULL, xmlParserInputBufferCreateMem(platform_dtd, sizeof platform_dtd, XML_CHAR_ENCODING_NONE),
                      XML_CHAR_ENCODING_NONE);
    xmlSetStructuredErrorFunc((void *)file->path, (xmlStructuredErrorFunc)refuse_invalid);
    for (xmlNode *each = file->root; each; each = mv_xml_following(each)) {
        if (!xmlGetDtdElementDesc(document->extSubset, each->name) || (each->ns && each->ns->prefix))
            mv_refuse_at(file->path, xmlGetLineNo(each), "a platform has no element <%.80s>", each->name);
        respell_attributes(file->path, each, &warns_of_units);
        xmlValidateOneElement(&(xmlValidCtxt){0}, document, each);
        check_routing(file->path, each);
        mv_platform_check_lists(file->path, each);
        if (!mv_xml_is(each, "trace"))
            check_stray_text(file->path, each);
    }
    xmlSetStructuredErrorFunc(NULL, NULL);
}
