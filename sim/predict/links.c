#include "sim/predict/links.h"

#include "base/alloc.h"
#include "sim/costs.h"

#include <stdlib.h>

enum { MOST_ROUTES_KEPT = 1 << 21 };

static const double USUAL_OVERHEADS = 1e-6; /* of a message */

typedef struct link_record {
    const char *name;
    double bandwidth;
    bool is_shared;
    double free_at, busy;
    double sharers; /* among the transfers that are being timed, the weight of those that are not through */
} link_record;

static MV_ARRAY(link_record *) all_links;
static double passing_beyond_latency; /* of all transfers */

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
    passing_beyond_latency = 0;
    mv_routes_trim(&routes, MOST_ROUTES_KEPT);
}

static int by_size(const void *a, const void *b) {
    double first = ((const mv_crossing *)a)->haul.bytes, second = ((const mv_crossing *)b)->haul.bytes;
    return (first > second) - (first < second);
}

/* The shorter ones are through, and the longer ones take as much as this one meanwhile. */
static void cross(mv_crossing *crossing, double now) {
    mv_course course = mv_course_of(&routes, &crossing->haul);
    double delay = course.delay;
    crossing->end = now + delay + course.work / course.bound;
    for (const mv_hop *each = course.hops; each < course.hops + course.count; each++) {
        link_record *link = each->link;
        double alone = course.work / link->bandwidth, start = MV_MAX(link->free_at, now + delay);
        bool is_way_back = mv_follows_smpi() && each->weight < 1;
        if (link->is_shared) {
            double wait = is_way_back ? now + delay : start;
            crossing->end = MV_MAX(crossing->end, wait + alone * link->sharers);
            link->free_at = start + alone * each->weight;
            link->busy += alone * each->weight;
        } else if (!is_way_back) {
            link->busy += MV_MAX(now + delay + alone - start, 0);
            link->free_at = MV_MAX(link->free_at, now + delay + alone);
        }
        link->sharers -= each->weight;
    }
    passing_beyond_latency += crossing->end - (now + delay) - (delay + USUAL_OVERHEADS);
}

bool mv_links_had_bulk(void) {
    return passing_beyond_latency > 0;
}

void mv_links_cross(mv_crossing *crossings, int count, double now) {
    bool is_sorted = true;
    for (mv_crossing *each = crossings; each < crossings + count; each++) {
        mv_course course = mv_course_of(&routes, &each->haul);
        for (int i = 0; i < course.count; i++)
            ((link_record *)course.hops[i].link)->sharers += course.hops[i].weight;
        is_sorted &= each == crossings || each[-1].haul.bytes <= each->haul.bytes;
    }
    if (!is_sorted)
        qsort(crossings, (size_t)count, sizeof *crossings, by_size);
    for (int i = 0; i < count; i++)
        cross(&crossings[i], now);
}

void mv_links_load(const mv_haul *haul, double times) {
    mv_course course = mv_course_of(&routes, haul);
    for (const mv_hop *each = course.hops; each < course.hops + course.count; each++) {
        link_record *link = each->link;
        link->busy += link->is_shared ? times * course.work * each->weight / link->bandwidth : 0;
    }
}

const char *mv_links_busiest(double *seconds) {
    const link_record *busiest = NULL;
    for (int i = 0; i < all_links.count; i++)
        if (all_links.items[i]->busy > (busiest ? busiest->busy * (1 + 1e-9) : 0))
            busiest = all_links.items[i];
    *seconds = busiest ? busiest->busy : 0;
    return busiest ? busiest->name : NULL;
}
