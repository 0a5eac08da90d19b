/* What a buffer holds while MPI may be writing it. Any store changes the pattern, and any load gets a value that no
 * program expects: a large negative number as an integer and as a real, and no address. */
#ifndef MV_PATTERNS_H
#define MV_PATTERNS_H

#include "mpi_model/datatype.h"

#include <stdint.h>

/* At every address that is a multiple of 4. */
#define MV_PATTERN 0xdba7c5e9U

typedef struct mv_pattern {
    uintptr_t hole_low, hole_high; /* the bytes between these keep their contents */
    size_t room;                   /* for the old contents of the rest; 0 if there is to be no pattern */
    char *old;                     /* while it is laid */
} mv_pattern;

void mv_pattern_lay(mv_pattern *pattern, const mv_data *data);
/* Puts the old contents back. False if the pattern has been changed. */
bool mv_pattern_lift(mv_pattern *pattern, const mv_data *data);
/* For memory whose contents need not come back. */
void mv_pattern_fill(char *start, size_t length);
bool mv_pattern_is_at(const char *start, size_t bytes);

#endif
