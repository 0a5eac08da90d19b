/* The options that SimGrid gets. It aborts on a bad value, hangs, or takes what digits it starts with. */
#ifndef MV_SIMGRID_OPTIONS_H
#define MV_SIMGRID_OPTIONS_H

#include "cli/flags/cfg.h"

/* The value as SimGrid reads it, or a refusal. NULL if the key is none of SimGrid's. */
char *mv_simgrid_value(const mv_cfg *setting);
/* Their keys, with spaces between them. */
char *mv_simgrid_keys(void);

#endif
