/* Reads a platform ahead of SimGrid, which takes only one spelling of XML and aborts on bad values. */
#ifndef MV_PLATFORM_FILE_H
#define MV_PLATFORM_FILE_H

#include "sim/platform/platform_profiles.h"

typedef struct mv_platform_file {
    mv_xml_file file;
    mv_platform_names names;  /* its hosts are in the order in which smpirun fills them, that of strcmp */
    GHashTable *islands;      /* for mv_island_of */
    GPtrArray *configuration; /* "key:value" from <config> */
    GHashTable *origins;      /* from each of those to "path:line" */
    GArray *profiles;         /* of mv_profile_use, yet to be read */
    bool needs_kernel;        /* SimGrid's: a speed, bandwidth or latency varies in time, or a link is wireless */
} mv_platform_file;

mv_platform_file *mv_platform_file_read(const char *path);
void mv_platform_file_free(mv_platform_file *platform);
/* Two hosts with different islands have no route between them. */
const void *mv_platform_island(const mv_platform_file *platform, const char *host);
/* The old name of an option that has been renamed: SimGrid 3.32 knows only those, and later versions know both. */
const char *mv_cfg_old_key(const char *key);

#endif
