/* What the reports say about --suppressions. */
#ifndef MV_REPORT_SUPPRESSIONS_H
#define MV_REPORT_SUPPRESSIONS_H

#include <jansson.h>
#include <stdio.h>

/* Lines of the verdict: what each rule has set aside, and which have not been used. */
void mv_print_suppressions(FILE *out);
/* NULL without the flag. */
json_t *mv_json_suppressions(void);

#endif
