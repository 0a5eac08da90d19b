/* Tells the launcher, once each, which results the places that complete several requests have had. */
#ifndef MV_COVERAGE_H
#define MV_COVERAGE_H

#include "mpi_model/origin.h"

/* For mv_observer.gave_result. */
void mv_cover(const mv_origin *call, bool is_status, const char *result);

#endif
