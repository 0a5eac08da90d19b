/* Nodes that hang on a tree of switches. */
#ifndef MV_SWITCHES_H
#define MV_SWITCHES_H

#include <glib.h>

/* A node or a switch. */
typedef struct mv_station {
    char *name;
    struct mv_station *parent; /* the switch above it; NULL at a top */
    long nodes;                /* at or below it */
    GPtrArray *own_nodes;      /* of a switch, those that hang on itself */
} mv_station;

typedef struct mv_switch_tree {
    GPtrArray *nodes, *switches; /* of mv_station */
} mv_switch_tree;

/* From Slurm's topology.conf, of the plugin tree or block. What has several switches above it hangs on the first. */
mv_switch_tree mv_switch_tree_read(const char *path);
/* node0, node1 and so on, on switches that one more joins. */
mv_switch_tree mv_switch_tree_even(long nodes, long nodes_per_switch);
void mv_switch_tree_free(mv_switch_tree *tree);

#endif
