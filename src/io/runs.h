/* Sets of bytes in a file, in the order in which an access visits them. */
#ifndef MV_IO_RUNS_H
#define MV_IO_RUNS_H

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

/* `count` runs of `length` bytes, whose starts are `stride` apart. With one run the stride is 0. */
typedef struct mv_comb {
    int64_t start, length, stride, count;
} mv_comb;

/* All zeroes is the empty set. */
typedef struct mv_runs {
    MV_ARRAY(mv_comb) combs;
    int64_t low, high;
    bool goes_back; /* some run starts before the end of an earlier one */
} mv_runs;

enum { MV_NO_BYTE = -1 };

static inline int64_t mv_comb_end(const mv_comb *comb) {
    return comb->start + (comb->count - 1) * comb->stride + comb->length;
}

/* The length is above 0. */
void mv_runs_add(mv_runs *runs, int64_t start, int64_t length);
/* The first byte that both have, or MV_NO_BYTE. */
int64_t mv_combs_meet(const mv_comb *a, const mv_comb *b);
/* Where one of them goes back, any two count as meeting whose ranges do. */
bool mv_runs_meet(const mv_runs *a, const mv_runs *b);

#endif
