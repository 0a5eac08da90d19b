/* What has been fitted, and how well. */
#ifndef MV_REPORT_FIT_H
#define MV_REPORT_FIT_H

#include "sim/calibrate/fitting.h"

#include <stdio.h>

/* Also warns of what makes the calibration doubtful. */
void mv_print_fit(FILE *out, const mv_calibration *calibration, const mv_measurements *measurements);
json_t *mv_fit_quality_json(const mv_calibration *calibration, const mv_measurements *measurements);

#endif
