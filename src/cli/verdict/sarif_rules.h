/* What SARIF viewers say about each kind of finding. */
#ifndef MV_SARIF_RULES_H
#define MV_SARIF_RULES_H

#include "launch/findings.h"

#include <jansson.h>

/* Every known kind, so that logs can be merged, and any other that is among the findings. */
json_t *mv_sarif_rules(const mv_findings *findings);

#endif
