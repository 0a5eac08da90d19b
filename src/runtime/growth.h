/* Findings that say what has grown past a bound. */
#ifndef MV_GROWTH_H
#define MV_GROWTH_H

#include "mpi_model/finding.h"

/* For the running rank to report. `recorded` is the size of the driver's record of the execution. `with_data` lets the
 * program's own memory be the cause. */
mv_finding *mv_finding_of_growth(size_t recorded, bool with_data);
mv_finding *mv_finding_of_output(int rank, size_t bound);
/* As in "1.5 GiB". */
const char *mv_format_bytes(size_t bytes);

#endif
