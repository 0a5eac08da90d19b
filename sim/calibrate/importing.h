/* Takes the output of OSU and IMB into a calibration. */
#ifndef MV_IMPORTING_H
#define MV_IMPORTING_H

#include "sim/calibrate/calibration.h"

/* Adds the file's times between two ranks, and refuses one that has none; but among several files, one of other
 * point-to-point benchmarks only gets a warning. With MV_LEVELS, its name says which pair it is of. */
void mv_import_benchmark(mv_calibration *calibration, const char *path, mv_level level, bool is_alone);

#endif
