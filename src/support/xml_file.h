/* Reads XML into libxml2's tree. Nothing is opened but the file itself: no DTD, and no external entity. */
#ifndef MV_XML_FILE_H
#define MV_XML_FILE_H

#include <libxml/tree.h>
#include <stdbool.h>

typedef struct mv_xml_file {
    const char *path;
    xmlNode *root;
} mv_xml_file;

/* `what` names the file's role, as in "platform". Entities are expanded, and the DOCTYPE is then dropped. */
mv_xml_file mv_xml_read(const char *what, const char *path);

/* These three give elements only, and NULL after the last. The third goes through the whole file. */
xmlNode *mv_xml_first(const xmlNode *parent);
xmlNode *mv_xml_next(const xmlNode *sibling);
xmlNode *mv_xml_following(const xmlNode *element);
/* Whether it is an element whose name is in a list with spaces between the names. */
bool mv_xml_is(const xmlNode *node, const char *names);
bool mv_xml_has(const xmlNode *element, const char *attribute);
/* Empty if it is absent. It lasts until the attribute is set. */
const char *mv_xml_value(const xmlNode *element, const char *attribute);
void mv_xml_set(xmlNode *element, const char *attribute, const char *value);

#endif
