/* What --measured holds a prediction against. */
#ifndef MV_MEASURED_H
#define MV_MEASURED_H

#include "cli/prediction/prediction.h"

/* The file's tables of that collective, of mv_published. A file with none is refused. */
GPtrArray *mv_measured_read(const char *path, const char *collective);
/* Of long, ascending, and without 0. */
GArray *mv_measured_sizes(const GPtrArray *tables);
/* Fills `counts` with those of the tables, unless it has some or other flags `imply` one. OSU's output names none, and
 * is refused unless there is just one. */
void mv_complete_rank_counts(const GPtrArray *tables, GArray *counts, bool imply);
/* Warns if none is compared with a row. */
void mv_add_measurements(mv_prediction *prediction, const GPtrArray *tables);

#endif
