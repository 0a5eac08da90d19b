#include "sim/predict/links.h"

#include "base/alloc.h"
#include "sim/platform.h"
#include "sim/routes.h"

#include <stdlib.h>

enum { MOST_ROUTES_KEPT = 1 << 21 };

typedef struct link_record {
    const char *name;
    double bandwidth;
    bool is_shared;
    double free_at, busy;
    double sharers; /* among the transfers that are being timed, the weight of those that are not through */
} link_record;

static MV_ARRAY(link_record *) all_links;

static void *new_link(const mv_network_link *link) {
    link_record *record =
        mv_copy(&(link_record){link->name, link->bandwidth, .is_shared = link->is_shared}, sizeof *record);
    MV_PUSH(all_links, record);
    return record;
}

static mv_routes routes = {.new_link = new_link};

void mv_links_begin(void) {
    for (int i = 0; i < all_links.count; i++)
        all_links.items[i]->free_at = all_links.items[i]->busy = all_links.items[i]->sharers = 0;
    mv_routes_trim(&routes, MOST_ROUTES_KEPT);
}

static int by_size(const void *a, const void *b) {
    double first = ((const mv_crossing *)a)->bytes, second = ((const mv_crossing *)b)->bytes;
    return (first > second) - (first < second);
}

/* The shorter ones are through, and the longer ones take as much as this one meanwhile. */
static void cross(mv_crossing *crossing, double now) {
    const mv_route *route = crossing->route;
    double delay, rate, load = crossing->bytes / mv_platform_efficiency(crossing->bytes);
    mv_platform_flow_alone(crossing->bytes, route->latency, route->bandwidth, &delay, &rate);
    crossing->end = now + delay + crossing->bytes / rate;
    for (const mv_hop *each = route->hops; each < route->hops + route->count; each++) {
        link_record *link = each->link;
        double alone = load / link->bandwidth, start = MV_MAX(link->free_at, now + delay);
        if (link->is_shared) {
            double wait = each->weight < 1 ? now + delay : start;
            crossing->end = MV_MAX(crossing->end, wait + alone * link->sharers);
            link->free_at = start + alone * each->weight;
            link->busy += alone * each->weight;
        } else if (each->weight >= 1) {
            link->busy += MV_MAX(now + delay + alone - start, 0);
            link->free_at = MV_MAX(link->free_at, now + delay + alone);
        }
        link->sharers -= each->weight;
    }
}

void mv_links_cross(mv_crossing *crossings, int count, double now) {
    bool is_sorted = true;
    for (mv_crossing *each = crossings; each < crossings + count; each++) {
        each->route = mv_route_between(&routes, each->source, each->destination);
        for (int i = 0; i < each->route->count; i++)
            ((link_record *)each->route->hops[i].link)->sharers += each->route->hops[i].weight;
        is_sorted &= each == crossings || each[-1].bytes <= each->bytes;
    }
    if (!is_sorted)
        qsort(crossings, (size_t)count, sizeof *crossings, by_size);
    for (int i = 0; i < count; i++)
        cross(&crossings[i], now);
}

const char *mv_links_busiest(double *seconds) {
    const link_record *busiest = NULL;
    for (int i = 0; i < all_links.count; i++)
        if (all_links.items[i]->busy > (busiest ? busiest->busy * (1 + 1e-9) : 0))
            busiest = all_links.items[i];
    *seconds = busiest ? busiest->busy : 0;
    return busiest ? busiest->name : NULL;
}
