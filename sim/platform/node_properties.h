/* The properties of a <cluster> or a <host> that give a node's shape. */
#ifndef MV_NODE_PROPERTIES_H
#define MV_NODE_PROPERTIES_H

#include "support/xml_file.h"

/* If the element is such a property, refuses a bad value, and makes a good one a plain number. */
void mv_check_node_property(const char *path, xmlNode *element);

#endif
