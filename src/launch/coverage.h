/* Which results each place that calls Waitall, Testall, Waitsome or Testsome has had. */
#ifndef MV_CLI_COVERAGE_H
#define MV_CLI_COVERAGE_H

#include "wire/wire.h"

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

typedef struct mv_coverage {
    GPtrArray *sites; /* in the order of the source */
    /* The parts of a reply that have arrived. */
    const char *result, *call;
    bool is_status;
} mv_coverage;

mv_coverage mv_coverage_new(void);
/* False if the field is not about coverage. `module` is the one that was named last. */
bool mv_coverage_hear(mv_coverage *coverage, const mv_field *field, const char *module);
void mv_print_coverage(FILE *out, const mv_coverage *coverage);
json_t *mv_json_coverage(const mv_coverage *coverage);

#endif
