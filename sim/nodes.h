/* The shape of each host, from its properties in the platform, and where on it each rank runs. */
#ifndef MV_NODES_H
#define MV_NODES_H

#include "wire/levels.h"

#include <stdbool.h>

typedef struct mv_node_shape {
    int cores, sockets, cores_per_socket, cores_per_cache;
    double speed;            /* of a core */
    double memory_bandwidth; /* of the whole node, as on its data sheet */
    bool is_described;       /* by some property; if not, its loopback is all that the platform says of its inside */
    int ranks;
    double cache_for_a_rank; /* the bytes of its core's own caches, and its share of the last level */
} mv_node_shape;

/* Once the platform is loaded. */
void mv_nodes_load(void);
const mv_node_shape *mv_node_of_rank(int rank);
int mv_socket_of_rank(int rank);
/* A host's ranks take its cores in order. A cache that a whole socket shares is no level of its own. */
mv_level mv_level_between(int rank, int other);

#endif
