/* A copy's state as 128 bits, relative to the base of host/snapshots.h.
 *
 * Blocks that it has allocated since the base are *young*. Their addresses depend on the order of allocation, so they
 * are numbered as they are met from the registers, the stack, the globals and the older blocks, and any word that
 * points into one counts as that number and an offset. */
#ifndef MV_FINGERPRINT_H
#define MV_FINGERPRINT_H

#include "host/images.h"

#include <stdint.h>

typedef struct mv_fingerprint {
    uint64_t low, high;
    uint64_t layout; /* of the young blocks' addresses */
} mv_fingerprint;

/* The copy is in an MPI call. In between the first and the last, its engine adds what it keeps of the copy. */
void mv_fingerprint_begin(int copy);
void mv_fingerprint_add(uint64_t word);
void mv_fingerprint_add_address(const void *address);
mv_fingerprint mv_fingerprint_end(void);

#endif
