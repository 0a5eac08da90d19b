/* The links of the analytic model, and the shared parts of its nodes.
 *
 * Transfers that start together share each link evenly, the shorter ones leaving first. Those that start later queue
 * behind them. Each link does so by itself, and a transfer ends when the last of its links is through with it. */
#ifndef MV_LINKS_H
#define MV_LINKS_H

#include "sim/courses.h"

typedef struct mv_crossing {
    mv_haul haul;
    double end; /* the result */
    void *owner;
    bool holds_owner;
} mv_crossing;

/* Makes them all idle. */
void mv_links_begin(void);
/* Times transfers that start at `now`, which never goes back. It reorders them. */
void mv_links_cross(mv_crossing *crossings, int count, double now);
/* Only adds to the time for which its shared links are busy, so many times over. */
void mv_links_load(const mv_haul *haul, double times);
/* The name of the link that has been busy longest, or NULL. */
const char *mv_links_busiest(double *seconds);
/* Whether the transfers have spent more time on their bytes than on latency and the overheads at their ends. */
bool mv_links_had_bulk(void);

#endif
