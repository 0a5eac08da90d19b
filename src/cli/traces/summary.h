/* run --summary: the calls and the simulated time of each call site. */
#ifndef MV_SUMMARY_H
#define MV_SUMMARY_H

#include "cli/findings/site_list.h"

#include <jansson.h>
#include <stdio.h>

typedef struct mv_summary mv_summary;

/* Asks the job for what it needs. */
mv_summary *mv_summary_new(GString *job, const GPtrArray *sites);
bool mv_summary_hear(mv_summary *summary, const mv_field *field);
/* Once all is heard, and before either of the others. */
void mv_summary_sort(mv_summary *summary);
void mv_print_summary(FILE *out, const mv_summary *summary);
json_t *mv_json_summary(const mv_summary *summary);

#endif
