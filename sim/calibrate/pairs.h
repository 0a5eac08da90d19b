/* A calibration from the times that benchmarks such as OSU's and IMB give for pairs of ranks. */
#ifndef MV_PAIRS_H
#define MV_PAIRS_H

#include "sim/calibrate/calibration.h"

#include <stdio.h>

/* In any order. Of two times for one size the lesser counts, since noise only adds. */
void mv_pairs_add(mv_calibration *calibration, mv_level level, mv_pair_test test, long bytes, double seconds);
/* After the last. Refuses a calibration without a ping-pong. */
void mv_pairs_fit(mv_calibration *calibration);
void mv_print_pairs(FILE *out, const mv_calibration *calibration);

#endif
