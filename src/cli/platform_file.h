/* Reads a platform ahead of SimGrid, which takes only one spelling of XML and aborts on bad values. */
#ifndef MV_PLATFORM_FILE_H
#define MV_PLATFORM_FILE_H

#include <glib.h>

typedef struct mv_platform_file {
    GString *xml;             /* for SimGrid; each element stays on its line, so that errors point into the original */
    GPtrArray *hosts;         /* in the order in which smpirun fills them, that of strcmp */
    GPtrArray *configuration; /* "key:value" from <config>, which is left out of the copy */
} mv_platform_file;

mv_platform_file mv_platform_file_read(const char *path);

#endif
