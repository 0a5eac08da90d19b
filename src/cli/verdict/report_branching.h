/* What the reports of an unfinished search say is proved so far, and which lines make it large. */
#ifndef MV_REPORT_BRANCHING_H
#define MV_REPORT_BRANCHING_H

#include "checker/coordinator/branching.h"

#include <jansson.h>
#include <stdio.h>

/* `is_clean` if the executions so far have had no error, and were checked in full. */
void mv_print_branching(FILE *out, const mv_branching *branching, bool is_clean);
void mv_add_branching_json(json_t *report, const mv_branching *branching, bool is_clean);

#endif
