/* The verdict of a check or a replay, as text and as JSON. */
#ifndef MV_REPORT_CHECK_H
#define MV_REPORT_CHECK_H

#include "checker/coordinator/exploration.h"

#include <jansson.h>
#include <stdio.h>

/* The exit status: verified, failed, or no verdict. */
int mv_verdict_of(const mv_exploration *result);
void mv_print_findings(FILE *out, const mv_exploration *result);
void mv_print_outcomes(FILE *out, const mv_exploration *result);
void mv_print_verdict(FILE *out, const mv_exploration *result, guint ranks);
/* The findings and the verdict, as they are printed. */
char *mv_report_text(const mv_exploration *result, guint ranks);
/* NULL if no bound has that name. */
const char *mv_explanation_of_bound(const char *bound);
const char *mv_why_incomplete(const mv_exploration *result);
/* The verdict, the number of executions and the bounds. */
json_t *mv_json_verdict(const mv_exploration *result);
void mv_write_check_json(const char *path, const mv_exploration *result, bool with_outcomes);

#endif
