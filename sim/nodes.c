#include "sim/nodes.h"

#include "base/alloc.h"
#include "mpi_model/world.h"
#include "runtime/job.h"
#include "sim/platform.h"

#include <stdlib.h>

/* Two sockets, each with four channels of DDR4-3200. */
static const double USUAL_MEMORY_BANDWIDTH = 204.8e9;
/* The last level of today's servers has 4 MiB for each core, or about 32 MiB in all where many share it. */
static const double OWN_CACHE = 1 << 20, LAST_CACHE_FOR_A_CORE = 4 << 20, LARGEST_LAST_CACHE = 32 << 20;

static struct {
    mv_node_shape *shapes;
    MV_ARRAY(int) core_of; /* each rank that has been seated */
} nodes;

/* The launcher has checked it, and made it a plain number. */
static double property(mv_node_shape *shape, int host, const char *name, double usual) {
    const char *value = mv_platform_property(host, name);
    shape->is_described |= value != NULL;
    return value ? strtod(value, NULL) : usual;
}

void mv_nodes_load(void) {
    int count = mv_job_host_count();
    nodes.shapes = MV_NEW_ARRAY(mv_node_shape, count);
    for (int host = 0; host < count; host++) {
        mv_node_shape *shape = &nodes.shapes[host];
        shape->sockets = (int)property(shape, host, "sockets", 1);
        shape->cores = mv_platform_cores(host);
        shape->speed = mv_platform_speed(host);
        shape->cores_per_socket = (shape->cores + shape->sockets - 1) / shape->sockets;
        shape->cores_per_cache = (int)property(shape, host, "cores_per_cache", shape->cores_per_socket);
        shape->memory_bandwidth = property(shape, host, "memory_bandwidth", USUAL_MEMORY_BANDWIDTH);
    }
}

const mv_node_shape *mv_node_of_rank(int rank) {
    while (nodes.core_of.count < mv_world.setup.size) {
        mv_node_shape *shape = &nodes.shapes[mv_world.setup.host_of[nodes.core_of.count]];
        int core = shape->ranks++ % shape->cores;
        double shared = MV_MIN(LAST_CACHE_FOR_A_CORE * shape->cores_per_cache, LARGEST_LAST_CACHE);
        shape->cache_for_a_rank = OWN_CACHE + shared / MV_MIN(shape->ranks, shape->cores_per_cache);
        MV_PUSH(nodes.core_of, core);
    }
    return &nodes.shapes[mv_world.setup.host_of[rank]];
}

int mv_socket_of_rank(int rank) {
    int cores = mv_node_of_rank(rank)->cores_per_socket;
    return nodes.core_of.items[rank] / cores;
}

mv_level mv_level_between(int rank, int other) {
    if (mv_world.setup.host_of[rank] != mv_world.setup.host_of[other])
        return MV_OTHER_NODE;
    const mv_node_shape *shape = mv_node_of_rank(rank);
    int one = nodes.core_of.items[rank], two = nodes.core_of.items[other], socket = shape->cores_per_socket;
    if (one / socket != two / socket)
        return MV_OTHER_SOCKET;
    bool share_cache = one % socket / shape->cores_per_cache == two % socket / shape->cores_per_cache;
    return share_cache && shape->cores_per_cache < socket ? MV_SAME_CACHE : MV_SAME_SOCKET;
}
