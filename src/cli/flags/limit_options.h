/* --max-memory and --max-output. */
#ifndef MV_LIMIT_OPTIONS_H
#define MV_LIMIT_OPTIONS_H

#include "cli/flags/options.h"

void mv_take_limits(const mv_options *options);

#endif
