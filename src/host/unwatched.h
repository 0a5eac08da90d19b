/* The C library's own memcpy and memmem: a sanitizer's would object to red zones. */
#ifndef MV_HOST_UNWATCHED_H
#define MV_HOST_UNWATCHED_H

#include <stddef.h>

extern void *(*mv_copy_unwatched)(void *to, const void *from, size_t bytes);
extern void *(*mv_find_unwatched)(const void *bytes, size_t length, const void *wanted, size_t wanted_length);

void mv_unwatched_prepare(void);

#endif
