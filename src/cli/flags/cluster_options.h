/* The flags that describe a cluster: --nodes, --cores, --network and their kin. */
#ifndef MV_CLUSTER_OPTIONS_H
#define MV_CLUSTER_OPTIONS_H

#include "cli/flags/options.h"
#include "sim/platform/description.h"

/* Unless the flags say how many nodes there are, there are enough for so many ranks. */
mv_description mv_description_in(const mv_options *options, long ranks);
/* If any is given, makes that cluster the platform of `options`, with a slot for each core. */
void mv_take_cluster_flags(mv_options *options, long ranks);

#endif
