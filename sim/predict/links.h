/* The links of the analytic model.
 *
 * Transfers that start together share each link evenly, the shorter ones leaving first. Those that start later queue
 * behind them. Each link does so by itself, and a transfer ends when the last of its links is through with it. */
#ifndef MV_LINKS_H
#define MV_LINKS_H

typedef struct mv_crossing {
    int source, destination; /* hosts */
    double bytes;
    double end; /* the result */
    void *owner;
    const struct mv_route *route;
} mv_crossing;

/* Makes them all idle. */
void mv_links_begin(void);
/* Times transfers that start at `now`, which never goes back. It reorders them. */
void mv_links_cross(mv_crossing *crossings, int count, double now);
/* The name of the link that has been busy longest, or NULL. */
const char *mv_links_busiest(double *seconds);

#endif
