/* The options that SimGrid gets. It aborts on a bad value, hangs, or takes what digits it starts with. */
#ifndef MV_SIMGRID_OPTIONS_H
#define MV_SIMGRID_OPTIONS_H

#include "cli/base/setting.h"

#include <stdbool.h>

/* The value as SimGrid reads it, or a refusal. NULL if the key is none of SimGrid's. */
char *mv_simgrid_value(const mv_setting *setting);
/* Their keys, with spaces between them. */
char *mv_simgrid_keys(void);
bool mv_setting_truth(const mv_setting *setting);
long mv_setting_integer(const mv_setting *setting, long least, long most);

#endif
