/* Holds a platform against platform.dtd. */
#ifndef MV_PLATFORM_SCHEMA_H
#define MV_PLATFORM_SCHEMA_H

#include "support/xml_file.h"

#define MV_ZONE_ROUTES "zoneRoute bypassZoneRoute"
#define MV_ROUTES "route bypassRoute " MV_ZONE_ROUTES

/* Refuses what is unknown, missing or out of place. Respells the rest as version 4.1 has it, and adds the attributes
 * that a file may leave out and that SimGrid needs. */
void mv_platform_respell(const mv_xml_file *file);
/* Whether it stands in a zone whose routing makes no use of it. */
bool mv_platform_ignores(const xmlNode *element);

#endif
