/* malloc and its kin. They are the C library's, or a sanitizer's, until private heaps are started. */
#ifndef MV_HEAPS_H
#define MV_HEAPS_H

#include <stdbool.h>

void mv_heaps_start(int count);
/* False under a sanitizer, whose allocator stays in charge. */
bool mv_heaps_reset(void);

#endif
