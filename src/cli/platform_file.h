/* Reads a platform ahead of SimGrid, which takes only one spelling of XML and aborts on bad values. */
#ifndef MV_PLATFORM_FILE_H
#define MV_PLATFORM_FILE_H

#include <glib.h>
#include <stdbool.h>

/* Where the platform says when a host or a link is off: a state_file, or a <trace> that is connected to it. */
typedef struct mv_state_source {
    bool is_link;
    char *element;
    long line, profile_line;         /* of what names the element, and of what holds or names the profile */
    char *file, *text, *periodicity; /* as written; empty if absent */
} mv_state_source;

typedef struct mv_platform_file {
    GString *xml;             /* for SimGrid; each element stays on its line, so that errors point into the original */
    GPtrArray *hosts;         /* in the order in which smpirun fills them, that of strcmp */
    GPtrArray *configuration; /* "key:value" from <config>, which is left out of the copy */
    GArray *state_sources;    /* these are left out too */
    bool needs_kernel;        /* SimGrid's: a speed, bandwidth or latency varies in time, or a link is wireless */
} mv_platform_file;

mv_platform_file mv_platform_file_read(const char *path);

#endif
