/* Asks the launcher to replay the execution that has just ended with one more line in its schedule, and to report what
 * comes of that. A replay takes as long as hundreds of small executions, so callers ask ever more seldom. */
#ifndef MV_SUSPICION_H
#define MV_SUSPICION_H

#include "mpi_model/finding.h"
#include "wire/choices.h"

/* `rank` is the line's only number, if it has one. */
void mv_suspect(mv_finding_kind kind, mv_line_kind line, int rank);
/* For a line without numbers. The report of an error in the replay also gets that place. */
void mv_suspect_because(const mv_location *place, mv_line_kind line);
bool mv_is_power_of(uint64_t count, uint64_t base);

#endif
