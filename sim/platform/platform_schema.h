/* The elements and attributes of SimGrid's platforms, from version 3 to 4.1. */
#ifndef MV_PLATFORM_SCHEMA_H
#define MV_PLATFORM_SCHEMA_H

#include "support/xml_file.h"

#define MV_ZONES "zone AS"
#define MV_ZONE_ROUTES "zoneRoute ASroute bypassZoneRoute bypassASroute"
#define MV_ROUTES "route bypassRoute " MV_ZONE_ROUTES

/* Refuses what is unknown, missing or out of place, and respells the rest as version 4.1 has it. */
void mv_platform_respell(mv_xml_file *file);
/* Whether it stands in a zone whose routing makes no use of it. */
bool mv_platform_ignores(const mv_xml_element *element);
/* The attributes that a file may leave out and that SimGrid needs, each with a space before it. */
void mv_platform_append_defaults(GString *xml, const mv_xml_element *element);

#endif
