/* The simulated platform, as SimGrid computes it. This is the interface of a plug-in, because loading SimGrid takes
 * longer than checking a small program does. A function that fails returns the reason; one that succeeds, NULL. */
#ifndef MV_NETWORK_H
#define MV_NETWORK_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A flow, a computation, or the work of a disk. */
typedef struct mv_activity {
    void (*finished)(struct mv_activity *activity);
    void *handle; /* the network's, while it is under way */
    /* Optional. In stages from 0, fetches into the cache what `finished` will need; see sim/warming.h. */
    void (*warm)(const struct mv_activity *activity, int stage);
} mv_activity;

typedef void mv_mark_visitor(void *mark, void *context);

/* A link as the platform describes it; each half of a split-duplex one is a link. */
typedef struct mv_network_link {
    const char *name; /* its address identifies the link */
    double bandwidth, latency;
    bool is_shared; /* false for a fat pipe, which gives each flow all its bandwidth */
} mv_network_link;

typedef void mv_link_visitor(const mv_network_link *link, void *context);

typedef struct mv_disk {
    int host;
    const char *mount; /* its property of that name; or NULL */
    double read_bandwidth, write_bandwidth;
    const void *handle; /* the network's */
} mv_disk;

/* What the network model in force does to a flow of some size. */
typedef struct mv_flow_rules {
    double latency_factor, bandwidth_factor;
    double window;        /* the bytes that can be unacknowledged; 0 for no limit */
    double cross_traffic; /* the share of its rate that it takes on the way back */
    double queued_bytes;  /* its share of a link is 1 / (its latency + the time that its links take for these) */
    double precision;     /* events that are closer than this many seconds happen together */
    bool is_constant;     /* it takes latency_factor seconds, whatever its route */
} mv_flow_rules;

/* What the window leaves of a bandwidth, on a route of that nominal latency. */
static inline double mv_within_window(const mv_flow_rules *rules, double latency, double bandwidth) {
    return rules->window > 0 && 2 * latency * bandwidth > rules->window ? rules->window / (2 * latency) : bandwidth;
}

typedef struct mv_network {
    /* `options` are SimGrid's --log arguments, ending in NULL. */
    const char *(*start)(const char *const *options);
    const char *(*configure)(const char *key, const char *value);
    /* Hosts are then known by their index in `names`, which ends in NULL. */
    const char *(*load)(const char *platform, const char *const *names);
    /* Of its own copy of the C library's streams. */
    void (*flush)(void);
    double (*speed)(int host); /* of one core */
    int (*cores)(int host);
    const char *(*start_flow)(double now, int source, int destination, double bytes, mv_activity *activity);
    const char *(*start_computation)(double now, int host, double flops, mv_activity *activity);
    /* Ends an activity at once, without telling it. */
    const char *(*cancel)(double now, mv_activity *activity);
    /* Attaches `mark` to a link, or to both halves of a split-duplex one. False if there is none of that name. */
    bool (*mark_link)(const char *name, void *mark);
    /* Of the links that a flow between these hosts needs. */
    const char *(*visit_marks)(int source, int destination, mv_mark_visitor *visit, void *context);
    /* Visits the links from one host to another in order, and gives the latency of the whole route. */
    const char *(*visit_route)(int source, int destination, mv_link_visitor *visit, void *context, double *latency);
    const char *(*flow_rules)(double bytes, mv_flow_rules *rules);
    /* Moves *now to the next time at which activities finish, and tells them; or to `limit`, if that comes first. */
    const char *(*advance)(double *now, double limit);
    /* Those of the hosts that it has been given. */
    const mv_disk *(*disks)(int *count);
    const char *(*start_disk_work)(double now, const mv_disk *disk, bool writes, double bytes, mv_activity *activity);
    const char *(*property)(int host, const char *name); /* NULL if it has none of that name */
} mv_network;

#define MV_NETWORK_SYMBOL "mv_simgrid_network"

#ifdef __cplusplus
}
#endif

#endif
