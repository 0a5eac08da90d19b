#include "sim/plain_cluster.h"

#include "base/alloc.h"
#include "base/text.h"
#include "runtime/job.h"
#include "wire/plain_cluster.h"

#include <string.h>

/* A link's number is its kind times the hosts, plus its host. One that is not split has only the first half. */
typedef enum link_kind { UP, DOWN, LIMITER, LOOPBACK, BACKBONE } link_kind;

static struct {
    mv_plain_cluster parts;
    const char *name;
    MV_ARRAY(const char *) properties;
    int hosts;
    const char *const *host_names;
    const char **link_names; /* of those that have been asked for */
} cluster;

static const mv_cluster_link *const links_of_kind[] = {
    [UP] = &cluster.parts.link,           [DOWN] = &cluster.parts.link,         [LIMITER] = &cluster.parts.limiter,
    [LOOPBACK] = &cluster.parts.loopback, [BACKBONE] = &cluster.parts.backbone,
};

int mv_plain_cluster_links(void) {
    return cluster.hosts ? BACKBONE * cluster.hosts + 1 : 0;
}

static const char *name_of(link_kind kind, int host) {
    static const char *const endings[] = {"_UP", "_DOWN", "_limiter", "_loopback"};
    if (kind == BACKBONE)
        return mv_format("%s_backbone", cluster.name);
    const char *ending = kind == UP && !cluster.parts.is_split ? "" : endings[kind];
    if (!cluster.host_names)
        return mv_format("%s_link_%d%s", cluster.name, host, ending);
    const char *number = cluster.host_names[host] + cluster.parts.prefix_length;
    return mv_format("%s_link_%.*s%s", cluster.name, (int)strlen(number) - cluster.parts.suffix_length, number, ending);
}

mv_network_link mv_plain_cluster_link(int number) {
    link_kind kind = (link_kind)(number / cluster.hosts);
    const mv_cluster_link *link = links_of_kind[kind];
    if (!cluster.link_names[number])
        cluster.link_names[number] = name_of(kind, number % cluster.hosts);
    return (mv_network_link){cluster.link_names[number], link->bandwidth, link->latency, link->is_shared};
}

static void add_hop(mv_plain_route *route, link_kind kind, int host) {
    const mv_cluster_link *link = links_of_kind[kind];
    if (link->bandwidth == 0)
        return;
    route->hops[route->count++] = (mv_plain_hop){(int)kind * cluster.hosts + host, link->is_shared, link->bandwidth};
    route->latency += link->latency;
}

/* No link comes twice, so with no loopback a host reaches itself by a shorter way than it does others. */
void mv_plain_cluster_route(int source, int destination, mv_plain_route *route) {
    route->latency = 0;
    route->count = 0;
    if (source == destination && cluster.parts.loopback.bandwidth > 0) {
        add_hop(route, LOOPBACK, source);
        return;
    }
    add_hop(route, LIMITER, source);
    add_hop(route, UP, source);
    add_hop(route, BACKBONE, 0);
    if (source != destination || cluster.parts.is_split)
        add_hop(route, cluster.parts.is_split ? DOWN : UP, destination);
    if (source != destination)
        add_hop(route, LIMITER, destination);
}

static const char *visit_route(int source, int destination, mv_link_visitor *visit, void *context, double *latency) {
    mv_plain_route route;
    mv_plain_cluster_route(source, destination, &route);
    for (int i = 0; i < route.count; i++) {
        mv_network_link link = mv_plain_cluster_link(route.hops[i].link);
        visit(&link, context);
    }
    *latency = route.latency;
    return NULL;
}

static double speed(int host) {
    (void)host;
    return cluster.parts.speed;
}

static int cores(int host) {
    (void)host;
    return cluster.parts.cores;
}

static const char *property(int host, const char *name) {
    (void)host;
    for (int i = 0; i < cluster.properties.count; i++) {
        const char *each = cluster.properties.items[i];
        if (strncmp(each, name, strlen(name)) == 0 && each[strlen(name)] == '=')
            return each + strlen(name) + 1;
    }
    return NULL;
}

static const mv_disk *disks(int *count) {
    *count = 0;
    return NULL;
}

void mv_plain_cluster_load(mv_network *network, const char *const *host_names) {
    memcpy(&cluster.parts, mv_job_text("plain-cluster"), sizeof cluster.parts);
    cluster.name = mv_job_text("cluster-name");
    for (mv_field field = {0}; mv_job_next("cluster-property", &field);)
        MV_PUSH(cluster.properties, field.value);
    cluster.hosts = mv_job_host_count();
    cluster.host_names = host_names;
    cluster.link_names = MV_NEW_ARRAY(const char *, mv_plain_cluster_links());
    network->speed = speed;
    network->cores = cores;
    network->property = property;
    network->disks = disks;
    network->visit_route = visit_route;
}
