/* Sorts --cfg options into those that mpiverse honours itself, those for SimGrid, and those that have no effect. */
#ifndef MV_CONFIGURATION_H
#define MV_CONFIGURATION_H

#include <glib.h>
#include <stdbool.h>

/* `origins` leads from a "key:value" of the platform to its "path:line"; it may be NULL. */
void mv_configure(GString *job, GTree *settings, GHashTable *origins);
/* Whether those settings, as mv_cfg_merge takes them, name SMPI's model of messages or one of its parameters. */
bool mv_asks_for_smpi(const GPtrArray *earlier, const GPtrArray *from_command_line);

#endif
