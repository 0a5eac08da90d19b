/* The way of some bytes through the machine: how long they wait, and which of its shared parts they then load. */
#ifndef MV_COURSES_H
#define MV_COURSES_H

#include "sim/routes.h"

#define MV_PROCESSOR_OF_RANK "the processor of rank %d"

/* Under SMPI's model only the hosts and the bytes count. */
typedef struct mv_haul {
    int source, destination; /* hosts */
    int sender, receiver;    /* ranks */
    double bytes;            /* on each link */
    double latency, seconds; /* before the bytes start to pass, and until they have; the least that it takes */
    double wait;             /* before all that */
    int trips;               /* it waits for no less than so many times the route's latency */
    bool takes_route;
    bool is_fragment;       /* it fits one of the library's buffers */
    bool is_measured;       /* its times are those of a calibration between nodes, and not the route's */
    double memory_bytes;    /* what it takes of the memory of the receiver's socket, */
    double pinning_seconds; /* of the lock on the sender's pages, */
    double reading_seconds; /* and of the receiver's core */
} mv_haul;

enum { MV_COURSE_LANES = 2 };

typedef struct mv_course {
    double delay;
    double work, bound, share; /* see sim/sharing.h; the bound may be infinite */
    int count;
    const mv_hop *hops; /* links and other parts; valid until the next course */
    /* It takes its turn at the first shared hop from `gate` on, where so many of its lane pass at a time; 0 for all. */
    int gate, lane, seats;
} mv_course;

static inline mv_haul mv_plain_haul(int source, int destination, double bytes) {
    return (mv_haul){source, destination, .bytes = bytes, .trips = 1, .takes_route = true};
}

/* Reads the job's options. */
void mv_courses_configure(void);
/* The `bytes` of a haul whose data has been measured to take so long for each byte. */
double mv_load_on_links(double bytes, double seconds_per_byte);
/* Lets `other`, which is between the same ranks, travel as part of `haul`. */
void mv_haul_add(mv_haul *haul, const mv_haul *other);
mv_course mv_course_of(mv_routes *routes, const mv_haul *haul);

#endif
