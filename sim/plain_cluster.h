/* A platform that is one flat <cluster>, with the hosts, links and routes that SimGrid would give it. They follow from
 * a few numbers, while SimGrid takes kilobytes for each host, and longer to start than a small simulation does. */
#ifndef MV_PLAIN_CLUSTER_H
#define MV_PLAIN_CLUSTER_H

#include "sim/network.h"

enum { MV_LONGEST_PLAIN_ROUTE = 5 };

typedef struct mv_plain_hop {
    int link; /* its number */
    bool is_shared;
    double bandwidth;
} mv_plain_hop;

typedef struct mv_plain_route {
    double latency;
    int count;
    mv_plain_hop hops[MV_LONGEST_PLAIN_ROUTE];
} mv_plain_route;

/* Takes the job's cluster, and puts its own functions in `network` for all that concerns hosts and routes. Without
 * `host_names` the hosts are numbered from 0. */
void mv_plain_cluster_load(mv_network *network, const char *const *host_names);
/* Links are numbered below this. It is 0 for any other platform. */
int mv_plain_cluster_links(void);
mv_network_link mv_plain_cluster_link(int number);
void mv_plain_cluster_route(int source, int destination, mv_plain_route *route);

#endif
