/* What a platform defines, by name. A point is a host, a router or a zone; SimGrid keeps those in one namespace. */
#ifndef MV_PLATFORM_NAMES_H
#define MV_PLATFORM_NAMES_H

#include "support/xml_file.h"

#include <glib.h>

typedef struct mv_platform_names {
    mv_xml_file *file;
    GHashTable *points, *links; /* from a name to the element that defines it, which may be a cluster */
    GStringChunk *strings;      /* holds the names */
    GPtrArray *hosts;
    GHashTable *mentioned;    /* the names of points that another element refers to */
    bool mentions_made_links; /* which only SimGrid knows, such as those of a cluster */
} mv_platform_names;

mv_platform_names mv_names_new(mv_xml_file *file);
void mv_names_free(mv_platform_names *names);
/* Adds what this one element defines, and refuses a name that is taken. */
void mv_names_define(mv_platform_names *names, xmlNode *element);

/* These return the element that defines what an attribute of `user` names, or refuse. */
const xmlNode *mv_names_point(mv_platform_names *names, const xmlNode *user, const char *attribute);
const xmlNode *mv_names_host(mv_platform_names *names, const xmlNode *user, const char *attribute);
/* NULL for a link that SimGrid may have made. */
const xmlNode *mv_names_link(mv_platform_names *names, const xmlNode *user, const char *attribute);

/* Whether the point that `definition` defines under this name is a zone. */
bool mv_point_is_zone(const xmlNode *definition, const char *name);
bool mv_link_is_split(const xmlNode *link);

#endif
