/* What the reports say about --suppressions. */
#ifndef MV_REPORT_SUPPRESSIONS_H
#define MV_REPORT_SUPPRESSIONS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Lines of the verdict: what each rule has set aside, and which have not been used. A certificate meets findings
 * that it does not count, so with one no rule is called unused. */
void mv_print_suppressions(FILE *out, bool is_certified);
/* NULL without the flag. */
json_t *mv_json_suppressions(void);

#endif
