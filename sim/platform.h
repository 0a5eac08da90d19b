/* Loads the job's platform, into SimGrid unless it is a plain cluster, and turns SimGrid's complaints into one sentence
 * each. */
#ifndef MV_PLATFORM_H
#define MV_PLATFORM_H

#include "sim/network.h"

/* `adjust` comes last, and may set options that depend on the platform. */
void mv_platform_load(const char *const *host_names, void (*adjust)(const char *const *host_names));
/* Sets an option of SimGrid's, while the platform is being loaded. */
void mv_platform_configure(const char *key, const char *value);
/* SimGrid has aborted or crashed. */
__attribute__((noreturn)) void mv_platform_fault(int signal);

/* Prints SimGrid's messages, if the user has asked for some. */
void mv_platform_show_log(void);

double mv_platform_speed(int host);
int mv_platform_cores(int host);
/* NULL if it has none of that name. */
const char *mv_platform_property(int host, const char *name);
/* Hosts that have disks and no ranks are numbered after the others. */
const mv_disk *mv_platform_disks(int *count);

/* The rest is for the driver alone, never for a rank. See mv_network for marks. */
bool mv_platform_mark_link(const char *name, void *mark);
void mv_platform_visit_marks(int source, int destination, mv_mark_visitor *visit, void *context);
/* Returns the latency of the route. */
double mv_platform_visit_route(int source, int destination, mv_link_visitor *visit, void *context);
__attribute__((noreturn)) void mv_platform_refuse_route(int source, int destination);
mv_flow_rules mv_platform_flow_rules(double bytes);
/* A lone flow on a route of this nominal latency and narrowest bandwidth takes *delay + bytes / *rate. `bytes` includes
 * any envelope. A link that is on the way back too has 1 + mv_platform_cross_traffic() times less for the flow. */
void mv_platform_flow_alone(double bytes, double latency, double bandwidth, double *delay, double *rate);
/* The part of its share of a link that a flow of this size turns into progress. */
double mv_platform_efficiency(double bytes);
/* The share of its rate that a flow puts on the way back. */
double mv_platform_cross_traffic(void);

/* SimGrid's kernel, behind sim/activities.h. */
void mv_platform_start_flow(double now, int source, int destination, double bytes, mv_activity *activity);
void mv_platform_start_computation(double now, int host, double flops, mv_activity *activity);
void mv_platform_start_disk_work(double now, const mv_disk *disk, bool writes, double bytes, mv_activity *activity);
void mv_platform_cancel(double now, mv_activity *activity);
void mv_platform_advance(double *now, double limit);

#endif
