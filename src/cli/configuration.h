/* Sorts --cfg options into those that mpiverse honours itself, those for SimGrid, and those that have no effect. */
#ifndef MV_CONFIGURATION_H
#define MV_CONFIGURATION_H

#include <glib.h>

/* Each list holds "key:value" texts. Those of the command line win over those of the platform. */
void mv_configure(GString *job, const GPtrArray *from_platform, const GPtrArray *from_command_line);

#endif
