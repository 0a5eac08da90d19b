#include "support/xml_file.h"

#include "support/diagnostics.h"
#include "support/input_limits.h"
#include "support/spelling.h"
#include "support/text_file.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <string.h>

enum { FIELDS_OF_ATTRIBUTE = 5, COST_OF_REFERENCE = 16, MOST_ATTRIBUTES = 1000 };

typedef struct reader {
    mv_xml_file file;
    const GString *text;
    xmlParserCtxt *parser; /* that of the file; an entity may get one of its own */
    mv_xml_element *open, *last_closed;
    long elements, depth;
    size_t added_bytes; /* by entities and default values */
} reader;

static reader *reader_of(void *parser) {
    return ((xmlParserCtxt *)parser)->_private;
}

static int line_now(const reader *from) {
    return from->parser->inputTab[0]->line;
}

static int newlines_in(const char *start, const char *end) {
    int count = 0;
    for (; start < end; start++)
        count += *start == '\n';
    return count;
}

/* libxml2 knows only the line on which the tag ends, which is where it stands now. */
static void find_lines(const reader *from, mv_xml_element *element) {
    const xmlParserInput *input = from->parser->inputTab[0];
    const char *end = (const char *)input->cur;
    const char *tag = memrchr(input->base, '<', (size_t)(input->cur - input->base));
    if (!tag || end[-1] == ';') /* the tag comes from an entity */
        return;
    int line = element->line -= newlines_in(tag, end), found = 0;
    for (char quote = 0; tag < end && found < element->attribute_count; tag++) {
        line += *tag == '\n';
        if (*tag == quote) {
            quote = 0;
        } else if (!quote && (*tag == '"' || *tag == '\'')) {
            quote = *tag;
            element->attributes[found++].line = line;
        }
    }
}

static void charge(reader *from, size_t bytes) {
    from->added_bytes += bytes + COST_OF_REFERENCE;
    if (from->added_bytes > (size_t)MV_MOST_ENTITY_MIB << 20)
        mv_refuse_at(from->file.path, line_now(from),
                     "entities expand to more than the limit of %d MiB; write the values out", MV_MOST_ENTITY_MIB);
}

static const char *name_of(const reader *from, const xmlChar *prefix, const xmlChar *name) {
    g_autofree char *whole = prefix ? g_strconcat((const char *)prefix, ":", name, NULL) : NULL;
    return g_string_chunk_insert_const(from->file.strings, whole ? whole : (const char *)name);
}

static void start_element(void *parser, const xmlChar *name, const xmlChar *prefix, G_GNUC_UNUSED const xmlChar *uri,
                          G_GNUC_UNUSED int namespace_count, G_GNUC_UNUSED const xmlChar **namespaces, int count,
                          int defaulted, const xmlChar **fields) {
    reader *from = reader_of(parser);
    if (++from->depth > MV_DEEPEST_XML)
        mv_refuse_at(from->file.path, line_now(from), "elements are nested deeper than the limit of %d",
                     MV_DEEPEST_XML);
    if (++from->elements > MV_MOST_ELEMENTS)
        mv_refuse_at(from->file.path, line_now(from), "there are more elements than the limit of %d", MV_MOST_ELEMENTS);
    mv_xml_element *element = g_malloc(sizeof *element + (size_t)count * sizeof(mv_xml_attribute));
    *element = (mv_xml_element){name_of(from, prefix, name), from->open, .line = line_now(from),
                                .text_line = line_now(from), .attribute_count = count};
    for (int i = 0; i < count; i++, fields += FIELDS_OF_ATTRIBUTE) {
        if (i >= count - defaulted)
            charge(from, (size_t)(fields[4] - fields[3]));
        element->attributes[i] = (mv_xml_attribute){
            name_of(from, fields[1], fields[0]),
            g_string_chunk_insert_len(from->file.strings, (const char *)fields[3], fields[4] - fields[3]),
            element->line};
    }
    find_lines(from, element);
    *(from->last_closed ? &from->last_closed->next
      : from->open      ? &from->open->first_child
                        : &from->file.root) = element;
    from->open = element;
    from->last_closed = NULL;
}

static void end_element(void *parser, G_GNUC_UNUSED const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                        G_GNUC_UNUSED const xmlChar *uri) {
    reader *from = reader_of(parser);
    from->depth--;
    from->last_closed = from->open;
    from->open = from->open->parent;
}

static void add_text(void *parser, const xmlChar *characters, int length) {
    reader *from = reader_of(parser);
    const char *text = (const char *)characters, *end = text + length;
    if (!from->open->text) {
        while (text < end && g_ascii_isspace(*text))
            text++;
        if (text == end)
            return;
        from->open->text = g_string_new(NULL);
        from->open->text_line = MAX(line_now(from) - newlines_in(text, end), from->open->line);
    }
    g_string_append_len(from->open->text, text, end - text);
}

/* libxml2 reads an entity only after it has got it from here. */
static xmlEntity *usable(reader *from, xmlEntity *entity, char mark, const xmlChar *name) {
    if (!entity)
        mv_refuse_at(from->file.path, line_now(from), "the entity %c%.80s; is not defined; write its text instead",
                     mark, name);
    if (entity->SystemID || entity->ExternalID)
        mv_refuse_at(from->file.path, line_now(from),
                     "%c%.80s; is an external entity, and those are never read; paste its text into this file", mark,
                     name);
    charge(from, (size_t)entity->length);
    return entity;
}

static xmlEntity *general_entity(void *parser, const xmlChar *name) {
    reader *from = reader_of(parser);
    return usable(from, xmlGetDocEntity(from->parser->myDoc, name), '&', name);
}

static xmlEntity *parameter_entity(void *parser, const xmlChar *name) {
    reader *from = reader_of(parser);
    return usable(from, xmlGetParameterEntity(from->parser->myDoc, name), '%', name);
}

static const char *advice_for(const reader *from, int code) {
    const xmlParserInput *input = from->parser->inputTab[0];
    const char *here = (const char *)input->cur;
    if (g_str_has_prefix(here, "\u201c") || g_str_has_prefix(here, "\u201d") || g_str_has_prefix(here, "\u2018") ||
        g_str_has_prefix(here, "\u201e"))
        return "replace the curly quotes by straight ones";
    switch (code) {
    case XML_ERR_HYPHEN_IN_COMMENT:
        return "take the -- out of the comment";
    case XML_ERR_NAME_REQUIRED:
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
        return "write & as &amp; and < as &lt;, and check the quotes";
    case XML_ERR_ATTRIBUTE_NOT_STARTED:
    case XML_ERR_LT_IN_ATTRIBUTE:
    case XML_ERR_SPACE_REQUIRED:
        return "write each attribute as name=\"value\", with a space before it";
    case XML_ERR_ATTRIBUTE_REDEFINED:
        return "keep one of the two";
    case XML_ERR_TAG_NAME_MISMATCH:
        return "close each element, with /> or an end tag";
    case XML_ERR_ENTITY_LOOP:
        return "write the values of the entities out";
    default:
        return "mend it there";
    }
}

static void refuse_malformed(void *state, xmlError *error) {
    const reader *from = state;
    if (error->level != XML_ERR_FATAL)
        return;
    g_autofree char *message = g_strchomp(g_strndup(error->message, MIN(strcspn(error->message, "\n"), 200)));
    const char *rest = from->text->str + CLAMP(xmlByteConsumed(from->parser), 0, (long)from->text->len);
    if (from->file.root && !from->open)
        mv_refuse_at(from->file.path, line_now(from),
                     "the XML is malformed after </%.80s> (%s); remove what follows it", from->file.root->name,
                     message);
    if (!from->file.root && error->code == XML_ERR_DOCUMENT_EMPTY && *rest)
        mv_refuse_at(from->file.path, line_now(from), "this is not XML: '%.*s' stands where an element must start",
                     (int)MIN(strcspn(rest, "\n"), 40), rest);
    if (!strchr(rest, '>') && error->code != XML_ERR_TAG_NAME_MISMATCH)
        mv_refuse_at(from->file.path, line_now(from),
                     "the XML is cut short (%s); copy the whole file again, or close what is open", message);
    mv_refuse_at(from->file.path, line_now(from), "the XML is malformed (%s); %s", message,
                 advice_for(from, error->code));
}

static void blank(char *start, const char *end) {
    for (; start < end; start++)
        if (*start != '\n')
            *start = ' ';
}

/* libxml2 must not see the XML declaration: the text is in UTF-8 by now, whatever encoding it names, and people put
 * blank lines and comments before it. */
static void blank_declaration(char *text) {
    for (char *end; text += strspn(text, " \t\n"), true; text = end + 1) {
        bool is_declaration = g_ascii_strncasecmp(text, "<?xml", 5) == 0 && g_ascii_isspace(text[5]);
        end = is_declaration ? strchr(text, '>') : strncmp(text, "<!--", 4) == 0 ? strstr(text + 4, "-->") : NULL;
        if (!end)
            break;
        end += is_declaration ? 0 : 2;
        blank(text, end + 1);
    }
    if (g_ascii_strncasecmp(text, "<!DOCTYPE", 9) == 0)
        for (int i = 0; i < 9; i++)
            text[i] = g_ascii_toupper(text[i]);
}

/* libxml2 compares each attribute of a tag with every other. */
static void require_few_attributes(const char *path, const char *text) {
    int line = 1, count = 0;
    for (bool in_tag = false; *text; text++) {
        line += *text == '\n';
        if (*text == '<')
            in_tag = text[1] != '!', count = 0;
        if (in_tag && *text == '=' && strchr("\"' \t\n", text[1]) && ++count > MOST_ATTRIBUTES)
            mv_refuse_at(path, line, "an element has more attributes than the limit of %d", MOST_ATTRIBUTES);
    }
}

static xmlParserInput *load_nothing(G_GNUC_UNUSED const char *url, G_GNUC_UNUSED const char *id,
                                    G_GNUC_UNUSED xmlParserCtxt *parser) {
    return NULL;
}

mv_xml_file mv_xml_read(const char *what, const char *path) {
    g_autoptr(GString) text = mv_read_text(what, path);
    if (!text->str[strspn(text->str, " \t\n")])
        mv_refuse("%s is empty; a %s is XML with a <%s> element", path, what, what);
    blank_declaration(text->str);
    require_few_attributes(path, text->str);
    reader from = {{path, NULL, g_string_chunk_new(1 << 12)},
                   text,
                   .parser = xmlCreateMemoryParserCtxt(text->str, (int)text->len)};
    if (!from.parser)
        mv_refuse("there is not enough memory to read %s", path);
    xmlCtxtUseOptions(from.parser, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE);
    *from.parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                        .startDocument = xmlSAX2StartDocument,
                                        .internalSubset = xmlSAX2InternalSubset,
                                        .entityDecl = xmlSAX2EntityDecl,
                                        .getEntity = general_entity,
                                        .getParameterEntity = parameter_entity,
                                        .startElementNs = start_element,
                                        .endElementNs = end_element,
                                        .characters = add_text,
                                        .ignorableWhitespace = add_text};
    from.parser->_private = &from;
    xmlSetExternalEntityLoader(load_nothing);
    xmlSetStructuredErrorFunc(&from, (xmlStructuredErrorFunc)refuse_malformed);
    if (xmlParseDocument(from.parser) != 0 || !from.file.root)
        mv_refuse("%s is not well-formed XML", path);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeDoc(from.parser->myDoc);
    xmlFreeParserCtxt(from.parser);
    return from.file;
}

static void free_elements(mv_xml_element *element) {
    for (mv_xml_element *next; element; element = next) {
        next = element->next;
        free_elements(element->first_child);
        if (element->text)
            g_string_free(element->text, TRUE);
        g_free(element);
    }
}

void mv_xml_free(mv_xml_file *file) {
    free_elements(file->root);
    g_string_chunk_free(file->strings);
}

mv_xml_element *mv_xml_following(const mv_xml_element *element) {
    if (element->first_child)
        return element->first_child;
    while (element && !element->next)
        element = element->parent;
    return element ? element->next : NULL;
}

bool mv_xml_is(const mv_xml_element *element, const char *names) {
    return mv_is_among(element->name, names);
}

mv_xml_attribute *mv_xml_attribute_of(const mv_xml_element *element, const char *name) {
    for (int i = 0; i < element->attribute_count; i++)
        if (strcmp(element->attributes[i].name, name) == 0)
            return (mv_xml_attribute *)&element->attributes[i];
    return NULL;
}

const char *mv_xml_value(const mv_xml_element *element, const char *name) {
    const mv_xml_attribute *attribute = mv_xml_attribute_of(element, name);
    return attribute ? attribute->value : "";
}

int mv_xml_line(const mv_xml_element *element, const char *name) {
    const mv_xml_attribute *attribute = mv_xml_attribute_of(element, name);
    return attribute ? attribute->line : element->line;
}
