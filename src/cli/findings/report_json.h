/* Findings for scripts to read. */
#ifndef MV_REPORT_JSON_H
#define MV_REPORT_JSON_H

#include "launch/findings.h"

#include <jansson.h>

json_t *mv_json_findings(const mv_findings *findings);

#endif
