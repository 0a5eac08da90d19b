#include "sim/courses.h"

#include "base/text.h"
#include "runtime/job.h"
#include "sim/costs.h"
#include "sim/nodes.h"
#include "sim/platform.h"

#include <math.h>

/* What the headers of packets leave of a link: from 0.94 for TCP in frames of 1,500 bytes to 0.98 for InfiniBand. */
static const double PAYLOAD_SHARE = 0.96;
/* No route inside a cluster takes this long. What a route takes more is distance, which no calibration makes up for. */
static const double LONGEST_IN_CLUSTER = 100e-6;

/* An adapter serves the ranks of its host side by side, and works through the queue of each. So a flow for each rank
 * passes at a time, or at least these, which fill any link. That also bounds the cost of sharing, which grows with the
 * square of the flows. Fragments queue apart, so that they need not wait for large messages. */
enum { SEATS = 32, SEATS_OF_FRAGMENTS = 8 };

/* MEMORY is last, since each socket has its own. */
typedef enum part_kind { PAGE_TABLES, PROCESSOR, MEMORY } part_kind;

static struct {
    double nominal_bandwidth, nominal_latency; /* of the measured route; 0 if they are not known */
    int partner;                               /* the route from host 0 to this one is like the measured one */
    MV_ARRAY(mv_hop) hops;
} courses;

void mv_courses_configure(void) {
    courses.nominal_bandwidth = mv_job_number("nominal-bandwidth", 0);
    courses.nominal_latency = mv_job_number("nominal-latency", 0);
    courses.partner = (int)mv_job_number("fitted-partner", 0);
}

double mv_load_on_links(double bytes, double seconds_per_byte) {
    return courses.nominal_bandwidth > 0 ? bytes * seconds_per_byte * courses.nominal_bandwidth : bytes;
}

void mv_haul_add(mv_haul *haul, const mv_haul *other) {
    haul->bytes += other->bytes;
    haul->latency = MV_MAX(haul->latency, other->latency);
    haul->seconds += other->seconds;
    haul->wait = MV_MAX(haul->wait, other->wait);
    haul->is_fragment = false;
    haul->trips = MV_MAX(haul->trips, other->trips);
    haul->memory_bytes += other->memory_bytes;
    haul->pinning_seconds += other->pinning_seconds;
    haul->reading_seconds += other->reading_seconds;
}

static const mv_route *route_of(mv_routes *routes, const mv_haul *haul, const mv_flow_rules *rules) {
    const mv_route *route = mv_route_between(routes, haul->source, haul->destination);
    if (isinf(route->bandwidth) && route->latency == 0 && !rules->is_constant)
        mv_platform_refuse_route(haul->source, haul->destination);
    return route;
}

static mv_course course_in_smpi(mv_routes *routes, const mv_haul *haul) {
    mv_flow_rules rules = mv_platform_flow_rules(haul->bytes);
    const mv_route *route = route_of(routes, haul, &rules);
    double delay = rules.latency_factor * (rules.is_constant ? 1 : route->latency);
    return (mv_course){.delay = delay,
                       .work = isinf(route->bandwidth) ? 0 : haul->bytes / rules.bandwidth_factor,
                       .bound =
                           rules.is_constant ? INFINITY : mv_within_window(&rules, route->latency, route->bandwidth),
                       .share = delay > 0 ? 1 / (route->latency + rules.queued_bytes * route->slowness) : 1,
                       .count = route->count,
                       .hops = route->hops};
}

/* The latency of one route must not bear on another, or a shorter one could slow the other down. So a route is compared
 * with the measured one by the number of its links. */
static double measured_latency(mv_routes *routes, const mv_route *route, double latency) {
    if (courses.nominal_latency > 0)
        return latency * route->latency / courses.nominal_latency;
    int further = courses.partner > 0 ? route->count - mv_route_between(routes, 0, courses.partner)->count : 0;
    latency += further > 0 ? route->latency * further / route->count : 0;
    return MV_MAX(latency, route->latency - LONGEST_IN_CLUSTER);
}

static void follow_route(mv_course *course, mv_routes *routes, const mv_haul *haul) {
    static mv_flow_rules rules;
    if (rules.precision == 0)
        rules = mv_platform_flow_rules(0);
    const mv_route *route = route_of(routes, haul, &rules);
    course->delay = haul->is_measured ? measured_latency(routes, route, haul->latency)
                                      : MV_MAX(haul->latency, haul->trips * route->latency);
    if (haul->is_measured && courses.nominal_bandwidth > 0 && isfinite(route->bandwidth))
        course->bound *= route->bandwidth / courses.nominal_bandwidth;
    course->bound = MV_MIN(course->bound, mv_within_window(&rules, route->latency, route->bandwidth));
    course->count = route->count;
    course->hops = route->hops;
}

static mv_network_link describe_part(part_kind kind, int rank) {
    const mv_node_shape *node = mv_node_of_rank(rank);
    const char *host = mv_world.setup.host_names[mv_world.setup.host_of[rank]];
    if (kind == PAGE_TABLES)
        return (mv_network_link){mv_format("the page tables of rank %d", rank), 1, .is_shared = true};
    if (kind == PROCESSOR)
        return (mv_network_link){mv_format(MV_PROCESSOR_OF_RANK, rank), 1, .is_shared = true};
    const char *name = node->sockets == 1 ? mv_format("the memory of %s", host)
                                          : mv_format("the memory of %s's socket %d", host, mv_socket_of_rank(rank));
    return (mv_network_link){name, node->memory_bandwidth / node->sockets, .is_shared = true};
}

static void *part_of(mv_routes *routes, part_kind kind, int rank) {
    uint64_t key = kind == MEMORY ? mv_pair_key(MEMORY + mv_socket_of_rank(rank), mv_world.setup.host_of[rank])
                                  : mv_pair_key((int)kind, rank);
    void *record = mv_map_get(&routes->parts, key);
    if (record)
        return record;
    mv_network_link part = describe_part(kind, rank);
    record = routes->new_link(&part);
    mv_map_put(&routes->parts, key, record);
    return record;
}

static void add_part(mv_course *course, mv_routes *routes, part_kind kind, int rank, double load) {
    if (load == 0)
        return;
    if (course->hops != courses.hops.items || course->count == 0) {
        courses.hops.count = 0;
        for (int i = 0; i < course->count; i++)
            MV_PUSH(courses.hops, course->hops[i]);
    }
    MV_PUSH(courses.hops, (mv_hop){part_of(routes, kind, rank), load / course->work, .is_shared = true});
    course->hops = courses.hops.items;
    course->count = courses.hops.count;
}

mv_course mv_course_of(mv_routes *routes, const mv_haul *haul) {
    if (mv_follows_smpi())
        return course_in_smpi(routes, haul);
    bool has_headers = haul->source != haul->destination && !haul->is_measured;
    double work = MV_MAX(haul->bytes, 1) / (has_headers ? PAYLOAD_SHARE : 1);
    mv_course course = {haul->latency, work, haul->seconds > 0 ? work / haul->seconds : INFINITY, .share = 1};
    if (haul->takes_route)
        follow_route(&course, routes, haul);
    course.delay += haul->wait;
    course.lane = haul->is_fragment;
    course.seats = haul->is_fragment && haul->source != haul->destination ? SEATS_OF_FRAGMENTS : SEATS;
    course.seats = MV_MAX(course.seats, mv_node_of_rank(haul->sender)->ranks);
    if (haul->reading_seconds > 0) { /* a core reads one message after the other */
        course.seats = 1;
        course.gate = course.count;
    }
    add_part(&course, routes, PROCESSOR, haul->receiver, haul->reading_seconds);
    add_part(&course, routes, MEMORY, haul->receiver, haul->memory_bytes);
    add_part(&course, routes, PAGE_TABLES, haul->sender, haul->pinning_seconds);
    return course;
}
