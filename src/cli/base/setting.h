/* The options of --cfg and of a platform's <config>. */
#ifndef MV_SETTING_H
#define MV_SETTING_H

#include <glib.h>

typedef struct mv_setting {
    const char *key, *value;
    const char *where; /* starts a message about it: "--cfg=KEY" or "path:line: KEY" */
} mv_setting;

/* The old name of an option that has been renamed: SimGrid 3.32 knows only those, and later versions know both. */
const char *mv_option_named(const char *key);
/* From key to value. Each list holds "key:value" texts, and those of the command line win. `earlier` may be NULL. */
GTree *mv_settings_of(const GPtrArray *earlier, const GPtrArray *from_command_line);

#endif
