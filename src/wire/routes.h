/* What both the launcher and the simulator say of two hosts. */
#ifndef MV_WIRE_ROUTES_H
#define MV_WIRE_ROUTES_H

#define MV_NO_ROUTE "no route connects them; add a <route>, or a <zoneRoute> between their zones"

#endif
