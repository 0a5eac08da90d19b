/* The options of --cfg and of a platform's <config>. */
#ifndef MV_CFG_H
#define MV_CFG_H

#include <glib.h>
#include <stdbool.h>

/* smpirun's defaults, so that times compare. */
#define MV_USUAL_MODEL "network/model:SMPI"
#define MV_USUAL_PRECISION "surf/precision:1e-9"

typedef struct mv_cfg {
    const char *key, *value;
    const char *where; /* starts a message about it: "--cfg=KEY" or "path:line: KEY" */
} mv_cfg;

/* From key to value, with smpirun's defaults. Each list holds "key:value" texts, and those of the command line win.
 * `earlier` may be NULL. */
GTree *mv_cfg_merge(const GPtrArray *earlier, const GPtrArray *from_command_line);
/* The same without the defaults. */
GTree *mv_cfg_given(const GPtrArray *earlier, const GPtrArray *from_command_line);
/* These two refuse any other value. */
bool mv_cfg_truth(const mv_cfg *setting);
long mv_cfg_integer(const mv_cfg *setting, long least, long most);

#endif
