/* Copies of many pages, in a process whose heaps have no pattern. */
#ifndef MV_BULK_COPY_H
#define MV_BULK_COPY_H

#include <stdbool.h>
#include <stddef.h>

/* Before the copies of the program run. */
void mv_bulk_copy_start(void);
/* Whether the bytes lie in the copies' heaps, and are the same readable and writable memory whichever copy runs. */
bool mv_is_plain_heap(const void *start, size_t bytes);
/* As memmove. */
void mv_bulk_copy(void *to, const void *from, size_t bytes);

#endif
