/* -np, -platform and -hostfile. */
#ifndef MV_PLACEMENT_OPTIONS_H
#define MV_PLACEMENT_OPTIONS_H

#include "cli/flags/options.h"
#include "sim/platform/placement.h"

/* The files are read at the first call only, since they may be pipes. */
mv_placement mv_place(const mv_options *options);

#endif
