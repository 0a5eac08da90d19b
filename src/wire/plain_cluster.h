/* A platform that is one flat <cluster>, as the field "plain-cluster" of a job has it. The fields "cluster-name" and
 * "cluster-property", which is NAME=VALUE, go with it. */
#ifndef MV_WIRE_PLAIN_CLUSTER_H
#define MV_WIRE_PLAIN_CLUSTER_H

#include <stdbool.h>

/* With no bandwidth there is no such link. */
typedef struct mv_cluster_link {
    double bandwidth, latency;
    bool is_shared;
} mv_cluster_link;

typedef struct mv_plain_cluster {
    double speed;
    int cores;
    int prefix_length, suffix_length; /* around the number in a host's name */
    bool is_split;                    /* a host's link has a half for each direction */
    mv_cluster_link link, limiter, loopback, backbone;
} mv_plain_cluster;

#endif
