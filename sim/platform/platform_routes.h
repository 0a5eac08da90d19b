/* Checks a platform's zones and routes, and finds which hosts no route can join. */
#ifndef MV_PLATFORM_ROUTES_H
#define MV_PLATFORM_ROUTES_H

#include "sim/platform/platform_names.h"

/* Defines all names, in the order in which SimGrid will meet them. Returns what mv_island_of takes. */
GHashTable *mv_platform_check_routes(mv_platform_names *names);
/* Of an element that defines hosts. Between two islands there is no route; within one there may be none too. */
const void *mv_island_of(GHashTable *islands, const xmlNode *element);
/* For each of the named hosts: what its zone, if that takes no <route>, may need for a route to it; or NULL. */
GPtrArray *mv_platform_lacks(const mv_platform_names *names, const GPtrArray *hosts);

#endif
