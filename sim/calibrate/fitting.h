/* Turns measurements into the simulator's costs, each of which it counts once. */
#ifndef MV_FITTING_H
#define MV_FITTING_H

#include "sim/calibrate/calibration.h"
#include "sim/calibrate/measurements.h"

/* The nominal figures are left at 0. */
mv_calibration mv_fit(const mv_measurements *measurements);
/* What a simulation of the benchmark would measure. */
double mv_fitted_seconds(const mv_calibration *calibration, mv_series series, long size);

#endif
