/* The hosts and the shape of a <cluster> or a <cabinet>. */
#ifndef MV_PLATFORM_CLUSTER_H
#define MV_PLATFORM_CLUSTER_H

#include "support/xml_file.h"

#include <glib.h>

/* Refuses more hosts than `room`, and a radical and a topology that do not agree. Respells both. */
long mv_cluster_check(const char *path, xmlNode *cluster, long room);
bool mv_cluster_is_flat(const xmlNode *cluster);

typedef void mv_host_visitor(void *context, const char *name, long number);

/* Of a cluster that has been checked, in the order of its radical. */
void mv_cluster_visit_hosts(const xmlNode *cluster, mv_host_visitor *visit, void *context);
/* Refuses a dragonfly in which SimGrid cannot reach one of the hosts in the set `used`. */
void mv_cluster_require_reach(const char *path, const xmlNode *cluster, GHashTable *used);

#endif
