/* A reserved range of addresses that is handed out from its start, and taken back in one step. Both allocators,
 * base/heap.h and host/arena.h, carve their blocks from one. */
#ifndef MV_REGION_H
#define MV_REGION_H

#include <stdbool.h>
#include <stddef.h>

enum { MV_PAGE = 4096 };

typedef struct mv_region {
    char *base, *top, *end; /* from `top` on it holds zeroes */
    char *accessible;       /* addresses open up as they are needed, or valgrind would search them all */
} mv_region;

/* Reserves zeroed addresses that cost memory only once touched. Halves *bytes until the system agrees. */
void *mv_reserve(size_t *bytes);
/* Zeroes reserved memory; a large range goes back to the system. `start` is aligned to a page. */
void mv_wipe(void *start, size_t bytes);
/* Gets the pages of bytes that are about to be written, in one call, which is quicker than a fault for each. */
void mv_populate(void *start, size_t bytes);

/* Over whole pages of what has been reserved. */
void mv_region_init(mv_region *region, void *base, size_t bytes);
void mv_region_reset(mv_region *region);
/* For mv_region_take. */
bool mv_region_open(mv_region *region, size_t bytes);

/* NULL when the range is full. */
static inline void *mv_region_take(mv_region *region, size_t bytes) {
    if (bytes > (size_t)(region->accessible - region->top) && !mv_region_open(region, bytes))
        return NULL;
    region->top += bytes;
    return region->top - bytes;
}

static inline size_t mv_region_used(const mv_region *region) {
    return (size_t)(region->top - region->base);
}

#endif
