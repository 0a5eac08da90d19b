/* A size-class allocator over one reserved range of addresses.
 *
 * Everything that a heap has handed out lies between `base` and `top`, so a heap can be emptied in one
 * step, which the C library's allocator cannot. */
#ifndef MV_HEAP_H
#define MV_HEAP_H

#include <stdbool.h>
#include <stddef.h>

enum { MV_HEAP_CLASSES = 168 };

typedef struct mv_heap {
    char *base, *top, *end;
    char *accessible; /* addresses open up as they are needed, or valgrind would search them all */
    void *free_blocks[MV_HEAP_CLASSES];
} mv_heap;

/* Reserves zeroed addresses that cost memory only once touched. Halves *bytes until the system agrees. */
void *mv_reserve(size_t *bytes);
/* Zeroes reserved memory; a large range goes back to the system. `start` is aligned to a page. */
void mv_wipe(void *start, size_t bytes);

/* The class that holds so many bytes, and the size of its blocks. */
unsigned mv_heap_class_of(size_t bytes);
size_t mv_heap_class_bytes(unsigned size_class);

void mv_heap_init(mv_heap *heap, void *base, size_t bytes);
/* These return NULL when the range is full. Blocks are aligned to 16 bytes. */
void *mv_heap_alloc(mv_heap *heap, size_t bytes);
void *mv_heap_alloc_zeroed(mv_heap *heap, size_t bytes);
/* False, and no effect, if `block` is not in use. */
bool mv_heap_free(mv_heap *heap, void *block);
size_t mv_heap_capacity(const void *block);
void mv_heap_reset(mv_heap *heap);

#endif
