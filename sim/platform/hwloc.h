/* Reads a node's shape from the XML of hwloc's lstopo, of version 1, 2 or 3. */
#ifndef MV_HWLOC_H
#define MV_HWLOC_H

/* What is not known is 0. */
typedef struct mv_node_shape {
    long cores, sockets, cores_per_cache;
} mv_node_shape;

mv_node_shape mv_hwloc_read(const char *path);

#endif
