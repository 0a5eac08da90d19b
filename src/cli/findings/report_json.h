/* Findings for scripts to read. */
#ifndef MV_REPORT_JSON_H
#define MV_REPORT_JSON_H

#include "cli/findings/findings.h"

#include <jansson.h>

/* Any bytes: those that are not UTF-8 become U+FFFD. NULL becomes null. */
json_t *mv_json_text(const char *text);
json_t *mv_json_findings(const mv_findings *findings);
/* Takes the report over. */
void mv_json_write(const char *path, json_t *report);

#endif
