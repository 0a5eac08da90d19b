/* Reads XML into a small tree. Nothing is opened but the file itself: no DTD, and no external entity. */
#ifndef MV_XML_FILE_H
#define MV_XML_FILE_H

#include <glib.h>
#include <stdbool.h>

typedef struct mv_xml_attribute {
    const char *name, *value;
    int line;
} mv_xml_attribute;

typedef struct mv_xml_element {
    const char *name;
    struct mv_xml_element *parent, *first_child, *next;
    GString *text; /* NULL if it holds only blanks */
    int line, text_line;
    int attribute_count;
    mv_xml_attribute attributes[];
} mv_xml_element;

typedef struct mv_xml_file {
    const char *path;
    mv_xml_element *root;
    GStringChunk *strings; /* holds the names and values */
} mv_xml_file;

/* `what` names the file's role, as in "platform". */
mv_xml_file mv_xml_read(const char *what, const char *path);
void mv_xml_free(mv_xml_file *file);

/* The element after this one in the file; NULL after the last. */
mv_xml_element *mv_xml_following(const mv_xml_element *element);
/* Whether its name is in a list with spaces between the names. */
bool mv_xml_is(const mv_xml_element *element, const char *names);
/* NULL if it is absent. */
mv_xml_attribute *mv_xml_attribute_of(const mv_xml_element *element, const char *name);
/* Empty if it is absent. */
const char *mv_xml_value(const mv_xml_element *element, const char *name);
/* Of the attribute, or else of the element. */
int mv_xml_line(const mv_xml_element *element, const char *name);

#endif
