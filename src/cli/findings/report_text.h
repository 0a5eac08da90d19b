/* Findings for people to read. */
#ifndef MV_REPORT_TEXT_H
#define MV_REPORT_TEXT_H

#include "launch/findings.h"

#include <stdio.h>

void mv_print_finding(FILE *out, const mv_shown_finding *finding);

#endif
