/* Which rank runs on which host of which platform. As with smpirun, ranks fill the slots in order, and start over. */
#ifndef MV_PLACEMENT_H
#define MV_PLACEMENT_H

#include "sim/platform/platform_file.h"

typedef struct mv_placement {
    GArray *host_of;                  /* for each rank, an int that indexes `hosts` */
    GPtrArray *hosts;                 /* the names of those that are used */
    const mv_platform_file *platform; /* NULL for the default cluster */
    /* For the processes that the program may spawn. */
    GArray *host_of_spare; /* likewise for each slot that is left; may be NULL */
    long universe;         /* 0 for the number of ranks */
} mv_placement;

/* With 0 ranks each slot gets one. `listed` is what `hostfile` holds; both may be NULL, and so may `platform`. */
mv_placement mv_place_ranks(long ranks, const mv_platform_file *platform, const char *hostfile, GArray *listed);

/* A list for mv_place_ranks in which each host has so many slots: the hosts of `listed`, or else those of the platform
 * in the order of the numbers in their names, or else as many as the ranks need. */
GArray *mv_hosts_with_slots(long slots, long ranks, const mv_platform_file *platform, const GArray *listed);

/* Adds the slots that are left, and a universe of all slots. With no list of hosts there are new ones. */
void mv_place_spare_slots(mv_placement *placement, GArray *listed, long universe);

static inline const char *mv_host_of_rank(const mv_placement *placement, guint rank) {
    return placement->hosts->pdata[g_array_index(placement->host_of, int, rank)];
}

#endif
