/* The copies of a program mostly do the same. If those before have written all of the block that they allocated at some
 * place, the next gets the pages of its own at once, which takes a third less than a fault for each. */
#ifndef MV_PREFAULTING_H
#define MV_PREFAULTING_H

#include <stddef.h>

/* That copy has got a block of plain memory at that return address. */
void mv_prefault_like_others(int copy, const void *site, void *block, size_t bytes);

#endif
