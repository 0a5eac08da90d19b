/* Which pages of private anonymous memory have been touched. The others hold zeroes. */
#ifndef MV_PAGES_H
#define MV_PAGES_H

#include "base/region.h"
#include "host/images.h"

/* The kernel's records of pages. The first returns a descriptor, or a negative number. */
int mv_page_map_open(void);
bool mv_page_map_read(int map, const void *first, size_t count, uint64_t *records);

/* It is present or swapped out. */
static inline bool mv_page_is_touched(uint64_t record) {
    return record >> 62;
}

/* Goes through the touched pages by rising offset; through all, if the kernel does not tell. */
void mv_each_touched_page(mv_range range, void (*visit)(size_t offset, void *argument), void *argument);
/* While this stays the same, no page has been touched for the first time. */
long mv_page_faults(void);

#endif
