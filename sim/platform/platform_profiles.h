/* Which host or link has which profile: by an attribute such as state_file, or by a <trace> that is connected to it. */
#ifndef MV_PLATFORM_PROFILES_H
#define MV_PLATFORM_PROFILES_H

#include "sim/platform/platform_names.h"
#include "sim/platform/profile_file.h"

typedef struct mv_profile_use {
    mv_profile_kind kind;
    bool is_link;
    const char *name;               /* of the host or link */
    long line;                      /* of what names it */
    const xmlNode *trace;           /* NULL if an attribute names the file */
    const char *file;               /* as written; empty if the trace holds the lines */
    const mv_time_profile *profile; /* once it has been read; uses may share one */
} mv_profile_use;

/* An array of mv_profile_use. No file is opened yet. */
GArray *mv_platform_find_profiles(mv_platform_names *names);
/* A file is looked for beside the platform, then in the working directory, then in `folder` unless that is NULL. */
void mv_platform_read_profiles(const char *platform, GArray *uses, const char *folder);

#endif
