/* The value of one attribute of a platform. */
#ifndef MV_PLATFORM_VALUES_H
#define MV_PLATFORM_VALUES_H

#include "support/xml_file.h"

typedef enum mv_value_kind {
    MV_ANY_TEXT,
    MV_A_NAME,
    MV_A_CHOICE,
    MV_A_BANDWIDTH,
    MV_A_BANDWIDTH_OR_0, /* which means that there is no such link */
    MV_BANDWIDTHS,
    MV_A_TIME,
    MV_A_SPEED,
    MV_SPEEDS,
    MV_CORES,
    MV_A_PSTATE,
    MV_COORDINATES,
} mv_value_kind;

/* As SimGrid reads it, or a refusal. `choices` are words with spaces between them. Sets *lacks_unit if a quantity has
 * no unit. */
char *mv_platform_value(const char *path, const mv_xml_attribute *attribute, mv_value_kind kind, const char *choices,
                        bool *lacks_unit);
/* Says `path:line: name="value"` and then the rest. */
_Noreturn void mv_refuse_value(const char *path, const mv_xml_attribute *attribute, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#endif
