#include "cli/verdict/report_junit.h"

#include "cli/verdict/report_check.h"
#include "launch/suppressions.h"
#include "support/diagnostics.h"
#include "support/writing.h"

#include <libxml/chvalid.h>
#include <libxml/xmlwriter.h>

/* The writer escapes markup, but passes on characters that XML cannot hold in any form. */
static xmlChar *legal_text(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *legal = g_string_new(NULL);
    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        gunichar character = g_utf8_get_char(c);
        if (xmlIsCharQ(character))
            g_string_append_unichar(legal, character);
        else
            g_string_append_printf(legal, character < ' ' ? "\\x%02x" : "\\u%04x", character);
    }
    return BAD_CAST g_string_free(legal, FALSE);
}

static void add_attribute(xmlTextWriter *xml, const char *name, const char *text) {
    g_autofree xmlChar *legal = legal_text(text);
    xmlTextWriterWriteAttribute(xml, BAD_CAST name, legal);
}

static void end_with_text(xmlTextWriter *xml, const char *text) {
    g_autofree xmlChar *legal = legal_text(text);
    xmlTextWriterWriteString(xml, legal);
    xmlTextWriterEndElement(xml);
}

static void start_suite(xmlTextWriter *xml, const char *element, int verdict, double seconds) {
    xmlTextWriterStartElement(xml, BAD_CAST element);
    add_attribute(xml, "name", "mpiverse");
    add_attribute(xml, "tests", "1");
    add_attribute(xml, "failures", verdict == MV_STATUS_FINDING ? "1" : "0");
    add_attribute(xml, "errors", verdict == MV_STATUS_NO_VERDICT ? "1" : "0");
    xmlTextWriterWriteFormatAttribute(xml, BAD_CAST "time", "%.3f", seconds);
}

static const mv_shown_finding *first_error(const mv_findings *findings) {
    for (guint i = 0; i < findings->all->len; i++)
        if (((const mv_shown_finding *)findings->all->pdata[i])->is_error)
            return findings->all->pdata[i];
    return NULL;
}

static void add_property(xmlTextWriter *xml, const char *name, const char *value) {
    xmlTextWriterStartElement(xml, BAD_CAST "property");
    add_attribute(xml, "name", name);
    add_attribute(xml, "value", value);
    xmlTextWriterEndElement(xml);
}

static void add_properties(xmlTextWriter *xml, const GPtrArray *bounds) {
    g_autofree char *suppressed = g_strdup_printf("%ld", mv_suppressed_count());
    xmlTextWriterStartElement(xml, BAD_CAST "properties");
    for (guint i = 0; i < bounds->len; i++)
        add_property(xml, "bound", bounds->pdata[i]);
    if (mv_suppressions())
        add_property(xml, "suppressed", suppressed);
    xmlTextWriterEndElement(xml);
}

/* Of a test that passes, CI services show only the name. */
static void add_name(xmlTextWriter *xml, const char *title, const mv_exploration *result) {
    g_autoptr(GString) name = g_string_new(title);
    for (guint i = 0; mv_verdict_of(result) == MV_STATUS_FINE && i < result->bounds->len; i++)
        g_string_append_printf(name, " [bound %s]", (const char *)result->bounds->pdata[i]);
    add_attribute(xml, "name", name->str);
}

/* CI services show one failure of a test case, so that one holds the whole report. An incomplete check is an error:
 * they would count a skipped one as fine. */
static void add_outcome(xmlTextWriter *xml, const mv_exploration *result, guint ranks) {
    const mv_shown_finding *error = first_error(&result->findings);
    g_autofree char *report = mv_report_text(result, ranks);
    if (error) {
        xmlTextWriterStartElement(xml, BAD_CAST "failure");
        add_attribute(xml, "type", error->kind);
        add_attribute(xml, "message", error->message);
    } else if (mv_verdict_of(result) == MV_STATUS_NO_VERDICT) {
        xmlTextWriterStartElement(xml, BAD_CAST "error");
        add_attribute(xml, "type", "incomplete");
        add_attribute(xml, "message", mv_why_incomplete(result));
    } else {
        xmlTextWriterStartElement(xml, BAD_CAST "system-out");
    }
    end_with_text(xml, report);
}

void mv_write_junit(const char *path, const mv_exploration *result, const mv_check_name *name, double seconds) {
    g_autofree char *class_name = g_strconcat("mpiverse.", name->tag, NULL);
    xmlBuffer *buffer = xmlBufferCreate();
    xmlTextWriter *xml = xmlNewTextWriterMemory(buffer, 0);
    xmlTextWriterSetIndent(xml, 1);
    xmlTextWriterStartDocument(xml, NULL, "UTF-8", NULL);
    start_suite(xml, "testsuites", mv_verdict_of(result), seconds);
    start_suite(xml, "testsuite", mv_verdict_of(result), seconds);
    if (result->bounds->len > 0 || mv_suppressions())
        add_properties(xml, result->bounds);
    xmlTextWriterStartElement(xml, BAD_CAST "testcase");
    add_attribute(xml, "classname", class_name);
    add_name(xml, name->title, result);
    xmlTextWriterWriteFormatAttribute(xml, BAD_CAST "time", "%.3f", seconds);
    add_outcome(xml, result, name->ranks);
    if (xmlTextWriterEndDocument(xml) < 0)
        mv_refuse("cannot write the report %s: it does not fit in memory", path);
    xmlFreeTextWriter(xml);
    mv_write_file("report", path, (const char *)xmlBufferContent(buffer), (size_t)xmlBufferLength(buffer));
    xmlBufferFree(buffer);
}
