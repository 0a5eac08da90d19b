/* Writes the platform of a cluster whose nodes are alike. */
#ifndef MV_DESCRIPTION_H
#define MV_DESCRIPTION_H

#include "sim/platform/hwloc.h"
#include "sim/platform/switches.h"

/* In bytes a second, and seconds. */
typedef struct mv_fabric {
    const char *name;
    double bandwidth;
    double latency;        /* of a node's link: its adapter, and half a switch */
    double switch_latency; /* of each further switch on a route */
} mv_fabric;

typedef struct mv_description {
    long nodes;          /* on one switch, unless there is a tree */
    mv_switch_tree tree; /* all zero if there is none */
    mv_node_shape shape;
    double memory_bandwidth; /* 0 if it is not known */
    mv_fabric fabric;
    double oversubscription; /* of the nodes' links below a switch to the link above it */
} mv_description;

/* Refuses an unknown name, with a list of the known ones. NULL gives the default cluster's links. */
mv_fabric mv_fabric_named(const char *name);
GString *mv_described_platform(const mv_description *cluster);

#endif
