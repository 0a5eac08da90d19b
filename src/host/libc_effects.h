/* The running copy's dealings with the kernel, which are part of its fingerprint. */
#ifndef MV_LIBC_EFFECTS_H
#define MV_LIBC_EFFECTS_H

#include "host/images.h"

/* The mappings that meet the range are no longer hashed. */
void mv_forget_mappings(mv_range range);
uint64_t mv_effects_hash(uint64_t hash);

#endif
