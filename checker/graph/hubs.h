/* Spares each rank a walk through the past that it shares with the others, as after a barrier.
 *
 * A *hub* is an event that many ranks have just come to follow. Each follows the one before, and they are numbered from
 * 1. So a rank that follows one has all events in its past whose first hub is no later. */
#ifndef MV_GRAPH_HUBS_H
#define MV_GRAPH_HUBS_H

#include <stdbool.h>

/* At the start of an execution. */
void mv_hubs_begin(void);
/* The number of a hub that lies shortly before the event, or 0. */
int mv_hub_before(int event);
bool mv_hub_follows(int hub, int event);
/* Ranks have walked so many events by themselves. Looking for hubs may take as long. */
void mv_hubs_earn(long events);

#endif
