/* Sorts --cfg options into those that mpiverse honours itself, those for SimGrid, and those that have no effect. */
#ifndef MV_CONFIGURATION_H
#define MV_CONFIGURATION_H

#include <glib.h>

/* The old name of an option that has been renamed: SimGrid 3.32 knows only those, and later versions know both. */
const char *mv_option_named(const char *key);
/* From key to value. Each list holds "key:value" texts, and those of the command line win. `earlier` may be NULL. */
GTree *mv_settings_of(const GPtrArray *earlier, const GPtrArray *from_command_line);
/* `origins` leads from a "key:value" of the platform to its "path:line"; it may be NULL. */
void mv_configure(GString *job, GTree *settings, GHashTable *origins);

#endif
