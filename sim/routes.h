/* Routes between hosts. Those that SimGrid finds are kept, because that takes longer than simulating a flow. */
#ifndef MV_ROUTES_H
#define MV_ROUTES_H

#include "base/map.h"
#include "sim/network.h"

typedef struct mv_hop {
    void *link;
    double weight; /* the part of a flow's rate that falls on it; acknowledgements put a little on the way back */
    bool is_shared;
} mv_hop;

typedef struct mv_route {
    double latency;
    double bandwidth; /* of the narrowest link on the way there; infinite if there is none */
    double slowness;  /* the seconds that a byte takes on each of those links in turn */
    int count;
    mv_hop hops[]; /* each link once */
} mv_route;

typedef struct mv_routes {
    void *(*new_link)(const mv_network_link *link); /* makes the owner's record of a link, when it first turns up */
    mv_map links, known;
    void **numbered;       /* in place of those two, the records of a plain cluster's links */
    mv_map_slot recent[2]; /* and its latest routes */
    int latest;
    mv_map parts; /* records of the same kind for what is shared inside a node; see sim/courses.h */
} mv_routes;

/* Valid until the next call but one, or until the routes are trimmed. */
const mv_route *mv_route_between(mv_routes *routes, int source, int destination);
/* Forgets all routes if there are more than `most`. */
void mv_routes_trim(mv_routes *routes, uint32_t most);

#endif
