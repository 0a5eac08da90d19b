#include "sim/routes.h"

#include "base/alloc.h"
#include "sim/costs.h"
#include "sim/plain_cluster.h"
#include "sim/platform.h"

#include <math.h>

typedef struct passage {
    void *link;
    double bandwidth;
    bool is_shared;
} passage;

/* The links from one host to another. */
typedef struct way {
    mv_routes *routes;
    double latency;
    MV_ARRAY(passage) passages;
} way;

static void add_passage(const mv_network_link *link, void *context) {
    way *found = context;
    void *record = mv_map_get(&found->routes->links, (uintptr_t)link->name);
    if (!record) {
        record = found->routes->new_link(link);
        mv_map_put(&found->routes->links, (uintptr_t)link->name, record);
    }
    MV_PUSH(found->passages, (passage){record, link->bandwidth, link->is_shared});
}

static void *record_of(mv_routes *routes, int number) {
    if (!routes->numbered[number]) {
        mv_network_link link = mv_plain_cluster_link(number);
        routes->numbered[number] = routes->new_link(&link);
    }
    return routes->numbered[number];
}

static void find_way(way *found, mv_routes *routes, int source, int destination) {
    found->routes = routes;
    found->passages.count = 0;
    found->latency = mv_platform_visit_route(source, destination, add_passage, found);
}

static void add_hop(mv_route *route, const passage *passed, double weight) {
    for (mv_hop *earlier = route->hops; earlier < route->hops + route->count; earlier++) {
        if (earlier->link == passed->link) {
            earlier->weight += passed->is_shared ? weight : 0;
            return;
        }
    }
    route->hops[route->count++] = (mv_hop){passed->link, weight, passed->is_shared};
}

static void add_hop_there(mv_route *route, const passage *passed) {
    route->bandwidth = MV_MIN(route->bandwidth, passed->bandwidth);
    route->slowness += 1 / passed->bandwidth;
    add_hop(route, passed, 1);
}

static mv_route *new_route(const way *there, const way *back, double cross_traffic) {
    mv_route *route = mv_alloc(offsetof(mv_route, hops[there->passages.count + back->passages.count]));
    *route = (mv_route){.latency = there->latency, .bandwidth = INFINITY};
    for (int i = 0; i < there->passages.count; i++)
        add_hop_there(route, &there->passages.items[i]);
    for (int i = 0; i < back->passages.count; i++)
        add_hop(route, &back->passages.items[i], cross_traffic);
    return route;
}

static double cross_traffic_now(void) {
    return mv_follows_smpi() ? mv_platform_cross_traffic() : 0;
}

static void make_plain_route(mv_route *route, mv_routes *routes, int source, int destination) {
    double cross_traffic = cross_traffic_now();
    mv_plain_route plain;
    mv_plain_cluster_route(source, destination, &plain);
    *route = (mv_route){.latency = plain.latency, .bandwidth = INFINITY};
    for (const mv_plain_hop *hop = plain.hops; hop < plain.hops + plain.count; hop++)
        add_hop_there(route, &(passage){record_of(routes, hop->link), hop->bandwidth, hop->is_shared});
    if (cross_traffic == 0)
        return;
    mv_plain_cluster_route(destination, source, &plain);
    for (const mv_plain_hop *hop = plain.hops; hop < plain.hops + plain.count; hop++)
        add_hop(route, &(passage){record_of(routes, hop->link), hop->bandwidth, hop->is_shared}, cross_traffic);
}

/* To make one again is quicker than to find it among millions, so only the latest two are kept. */
static const mv_route *plain_route(mv_routes *routes, int source, int destination) {
    uint64_t ends = mv_pair_key(source, destination);
    mv_map_slot *kept = &routes->recent[routes->latest];
    if (!kept->value || kept->key != ends)
        kept = &routes->recent[routes->latest ^= 1];
    if (kept->value && kept->key == ends)
        return kept->value;
    if (!kept->value)
        kept->value = mv_alloc(offsetof(mv_route, hops[2 * MV_LONGEST_PLAIN_ROUTE]));
    kept->key = ends;
    make_plain_route(kept->value, routes, source, destination);
    return kept->value;
}

/* With cross traffic a route needs both ways, which then give the opposite route too. */
const mv_route *mv_route_between(mv_routes *routes, int source, int destination) {
    static way there, back;
    mv_route *route = routes->numbered ? NULL : mv_map_get(&routes->known, mv_pair_key(source, destination));
    if (route)
        return route;
    if (!routes->numbered && mv_plain_cluster_links() > 0)
        routes->numbered = MV_NEW_ARRAY(void *, mv_plain_cluster_links());
    if (routes->numbered)
        return plain_route(routes, source, destination);
    double cross_traffic = cross_traffic_now();
    find_way(&there, routes, source, destination);
    back.passages.count = 0;
    if (cross_traffic > 0)
        find_way(&back, routes, destination, source);
    if (cross_traffic > 0 && source != destination)
        mv_map_put(&routes->known, mv_pair_key(destination, source), new_route(&back, &there, cross_traffic));
    route = new_route(&there, &back, cross_traffic);
    mv_map_put(&routes->known, mv_pair_key(source, destination), route);
    return route;
}

void mv_routes_trim(mv_routes *routes, uint32_t most) {
    if (routes->known.count <= most)
        return;
    for (uint32_t i = 0; i < routes->known.capacity; i++)
        mv_free(routes->known.slots[i].value);
    mv_map_clear(&routes->known);
}
