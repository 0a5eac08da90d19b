/* Asks for memory that will soon be used. Any address will do, also NULL. */
#ifndef MV_PREFETCH_H
#define MV_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

enum { MV_CACHE_LINE = 64 };

static inline void mv_prefetch(const void *start, size_t bytes) {
#pragma GCC unroll 8
    for (size_t done = 0; done < bytes; done += MV_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)start + done));
    __builtin_prefetch((const void *)((uintptr_t)start + bytes - 1));
}

#endif
