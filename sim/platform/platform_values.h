/* The values of a platform's attributes. */
#ifndef MV_PLATFORM_VALUES_H
#define MV_PLATFORM_VALUES_H

#include "support/xml_file.h"

#include <glib.h>

/* As SimGrid reads it, or a refusal. `choices` may be NULL. Sets *lacks_unit if a quantity has no unit. */
char *mv_platform_value(const char *path, const xmlNode *element, const char *attribute, const xmlEnumeration *choices,
                        bool *lacks_unit);
/* Refuses a list of bandwidths where there can be only one, and a pstate that selects no speed of its list. */
void mv_platform_check_lists(const char *path, const xmlNode *element);
/* Says `path:line: attribute="value"` and then the rest. */
_Noreturn void mv_refuse_value(const char *path, const xmlNode *element, const char *attribute, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

#endif
