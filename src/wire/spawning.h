/* How many processes one execution can spawn. Their numbers follow those of the ranks, and none is used twice. */
#ifndef MV_WIRE_SPAWNING_H
#define MV_WIRE_SPAWNING_H

enum { MV_MOST_SPAWNED = 16384, MV_MOST_SPAWNED_IN_CHECK = 4096 };

#endif
