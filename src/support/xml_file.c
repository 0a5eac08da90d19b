#include "support/xml_file.h"

#include "support/diagnostics.h"
#include "support/spelling.h"
#include "support/text_file.h"

#include <libxml/parser.h>
#include <string.h>

static const char *advice_for(int code) {
    switch (code) {
    case XML_ERR_DOCUMENT_EMPTY:
        return "this is not XML, and no compiled or compressed file is read";
    case XML_ERR_INVALID_CHAR:
    case XML_ERR_INVALID_ENCODING:
        return "save the file as UTF-8, and let its declaration say so";
    case XML_ERR_RESERVED_XML_NAME:
        return "<?xml ...?> must be the very first thing in the file";
    case XML_ERR_NAME_REQUIRED:
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
    case XML_ERR_ATTRIBUTE_NOT_STARTED:
    case XML_ERR_LT_IN_ATTRIBUTE:
    case XML_ERR_SPACE_REQUIRED:
        return "write each attribute as name=\"value\", with no curly quotes or non-breaking spaces, and & as &amp;";
    case XML_ERR_TAG_NAME_MISMATCH:
        return "close each element, with /> or an end tag";
    case XML_ERR_ENTITY_LOOP:
        return "write the values of the entities out";
    default:
        return "mend it there";
    }
}

static void refuse_malformed(void *state, xmlError *error) {
    const xmlParserCtxt *parser = state;
    if (error->level == XML_ERR_WARNING || error->domain == XML_FROM_NAMESPACE)
        return;
    const xmlParserInput *input = parser->inputNr > 0 ? parser->inputTab[0] : NULL;
    bool has_begun = input && parser->myDoc && xmlDocGetRootElement(parser->myDoc);
    bool is_cut = has_begun && error->code != XML_ERR_DOCUMENT_END && error->code != XML_ERR_TAG_NAME_MISMATCH &&
                  !xmlStrchr(input->cur, '>');
    mv_refuse_at(parser->_private, input ? input->line : 1, "the XML is malformed (%.*s); %s",
                 (int)MIN(strcspn(error->message, "\n"), 200), error->message,
                 is_cut ? "if it is cut short, copy the whole file again" : advice_for(error->code));
}

static xmlParserInput *refuse_to_load(const char *url, G_GNUC_UNUSED const char *id, xmlParserCtxt *parser) {
    mv_refuse("%s: '%.200s' is an external entity, and those are never read; paste its text into this file",
              (const char *)parser->_private, url ? url : "");
}

mv_xml_file mv_xml_read(const char *what, const char *path) {
    g_autoptr(GString) bytes = mv_read_bytes(what, path);
    if (strspn(bytes->str, " \t\r\n") == bytes->len)
        mv_refuse("%s is empty; a %s is XML with a <%s> element", path, what, what);
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = (void *)path;
    parser->sax->externalSubset = NULL;
    xmlSetExternalEntityLoader(refuse_to_load);
    xmlSetStructuredErrorFunc(parser, (xmlStructuredErrorFunc)refuse_malformed);
    xmlDoc *document = xmlCtxtReadMemory(parser, bytes->str, (int)bytes->len, NULL, NULL,
                                         XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_DTDATTR | XML_PARSE_NOCDATA |
                                             XML_PARSE_BIG_LINES);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(parser);
    if (!document)
        mv_refuse("%s is not well-formed XML", path);
    xmlDtd *doctype = document->intSubset;
    xmlUnlinkNode((xmlNode *)doctype);
    xmlFreeDtd(doctype);
    return (mv_xml_file){path, xmlDocGetRootElement(document)};
}

xmlNode *mv_xml_first(const xmlNode *parent) {
    return xmlFirstElementChild((xmlNode *)parent);
}

xmlNode *mv_xml_next(const xmlNode *sibling) {
    return xmlNextElementSibling((xmlNode *)sibling);
}

xmlNode *mv_xml_following(const xmlNode *element) {
    xmlNode *found = mv_xml_first(element);
    for (; element && !found; element = element->parent)
        found = mv_xml_next(element);
    return found;
}

bool mv_xml_is(const xmlNode *node, const char *names) {
    return node->type == XML_ELEMENT_NODE && mv_is_among((const char *)node->name, names);
}

bool mv_xml_has(const xmlNode *element, const char *attribute) {
    return xmlHasProp(element, (const xmlChar *)attribute) != NULL;
}

const char *mv_xml_value(const xmlNode *element, const char *attribute) {
    const xmlAttr *found = xmlHasProp(element, (const xmlChar *)attribute);
    return found && found->children ? (const char *)found->children->content : "";
}

void mv_xml_set(xmlNode *element, const char *attribute, const char *value) {
    xmlSetProp(element, (const xmlChar *)attribute, (const xmlChar *)value);
}
