/* The --cfg options that price MPI's work on a rank's processor. */
#ifndef MV_COST_OPTIONS_H
#define MV_COST_OPTIONS_H

#include "cli/flags/cfg.h"

#include <glib.h>
#include <stdbool.h>

/* False if the key is none of them. */
bool mv_honour_cost_option(GString *job, const mv_cfg *setting);

#endif
