#include "base/region.h"

#include "base/kernel.h"
#include "base/poison.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { WIPE_BY_HAND = 16 << 20, OPENED_AT_ONCE = 8 << 20 };

void *mv_reserve(size_t *bytes) {
    for (; *bytes >= MV_PAGE; *bytes /= 2) {
        void *start = mmap(NULL, *bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start != MAP_FAILED) {
            madvise(start, *bytes, MADV_DONTDUMP);
            return start;
        }
    }
    return NULL;
}

void mv_wipe(void *start, size_t bytes) {
    MV_UNPOISON(start, bytes);
    if (bytes <= WIPE_BY_HAND || madvise(start, bytes, MADV_DONTNEED) != 0)
        memset(start, 0, bytes);
}

/* It has no effect before Linux 5.14. */
void mv_populate(void *start, size_t bytes) {
    enum { POPULATE_WRITE = 23 };
    size_t head = (uintptr_t)start % MV_PAGE;
    MV_KERNEL(madvise, (char *)start - head, head + bytes, POPULATE_WRITE);
}

void mv_region_init(mv_region *region, void *base, size_t bytes) {
    *region = (mv_region){.base = base, .top = base, .end = (char *)base + bytes, .accessible = base};
    mprotect(base, bytes, PROT_NONE);
}

void mv_region_reset(mv_region *region) {
    mv_wipe(region->base, mv_region_used(region));
    region->top = region->base;
}

bool mv_region_open(mv_region *region, size_t bytes) {
    size_t left = (size_t)(region->end - region->accessible),
           more = (bytes + OPENED_AT_ONCE - 1) / OPENED_AT_ONCE * OPENED_AT_ONCE;
    more = more < left ? more : left;
    if (bytes > (size_t)(region->end - region->top) || mprotect(region->accessible, more, PROT_READ | PROT_WRITE) != 0)
        return false;
    region->accessible += more;
    return true;
}
