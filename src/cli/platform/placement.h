/* Which rank runs on which host of which platform. As with smpirun, ranks fill the slots in order, and start over. */
#ifndef MV_PLACEMENT_H
#define MV_PLACEMENT_H

#include "cli/base/options.h"
#include "cli/platform/platform_file.h"

typedef struct mv_placement {
    GArray *host_of;                  /* for each rank, an int that indexes `hosts` */
    GPtrArray *hosts;                 /* the names of those that are used */
    const mv_platform_file *platform; /* NULL for the default cluster */
} mv_placement;

/* The files are read at the first call only, since they may be pipes. */
mv_placement mv_place(const mv_options *options);

static inline const char *mv_host_of_rank(const mv_placement *placement, guint rank) {
    return placement->hosts->pdata[g_array_index(placement->host_of, int, rank)];
}

#endif
