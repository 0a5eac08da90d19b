/* Asks for memory that will soon be used. Any address will do, also NULL. */
#ifndef MV_PREFETCH_H
#define MV_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

enum { MV_CACHE_LINE = 64 };

/* GCC drops the calls of a function that has no other effect than the builtin's. */
static inline void mv_prefetch_line(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

static inline void mv_prefetch(const void *start, size_t bytes) {
#pragma GCC unroll 8
    for (size_t done = 0; done < bytes; done += MV_CACHE_LINE)
        mv_prefetch_line((const void *)((uintptr_t)start + done));
    mv_prefetch_line((const void *)((uintptr_t)start + bytes - 1));
}

#endif
