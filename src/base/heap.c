#include "base/heap.h"

#include "base/poison.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { GRAIN = 16, SMALL_LIMIT = 128, IN_USE = 0x6d767573, WIPE_BY_HAND = 16 << 20, OPENED_AT_ONCE = 8 << 20 };
#define LARGEST_BLOCK ((size_t)1 << 46)

typedef struct header {
    uint32_t size_class;
    uint32_t state;
    uint64_t unused; /* blocks are aligned to 16 bytes */
} header;

void *mv_reserve(size_t *bytes) {
    for (; *bytes >= 4096; *bytes /= 2) {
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

/* Sizes go in steps of 16 bytes up to 128, then in four steps per doubling. */
static unsigned class_of(size_t bytes) {
    if (bytes <= SMALL_LIMIT)
        return bytes ? (unsigned)(bytes - 1) / GRAIN : 0;
    unsigned power = 63 - (unsigned)__builtin_clzl(bytes - 1);
    return 8 + (power - 7) * 4 + (unsigned)(((bytes - 1) >> (power - 2)) & 3);
}

static size_t size_of(unsigned size_class) {
    if (size_class < 8)
        return (size_t)(size_class + 1) * GRAIN;
    return (size_t)(5 + size_class % 4) << (3 + size_class / 4);
}

unsigned mv_heap_class_of(size_t bytes) {
    return class_of(bytes);
}

size_t mv_heap_class_bytes(unsigned size_class) {
    return size_of(size_class);
}

void mv_heap_init(mv_heap *heap, void *base, size_t bytes) {
    *heap = (mv_heap){.base = base, .top = base, .end = (char *)base + bytes, .accessible = base};
    mprotect(base, bytes, PROT_NONE);
}

static bool make_room(mv_heap *heap, size_t needed) {
    size_t left = (size_t)(heap->end - heap->accessible),
           more = (needed + OPENED_AT_ONCE - 1) / OPENED_AT_ONCE * OPENED_AT_ONCE;
    more = more < left ? more : left;
    if (needed > (size_t)(heap->end - heap->top) || mprotect(heap->accessible, more, PROT_READ | PROT_WRITE) != 0)
        return false;
    heap->accessible += more;
    return true;
}

void *mv_heap_alloc(mv_heap *heap, size_t bytes) {
    if (bytes > LARGEST_BLOCK)
        return NULL;
    unsigned size_class = class_of(bytes);
    void **block = heap->free_blocks[size_class];
    if (block) {
        heap->free_blocks[size_class] = *block;
    } else {
        size_t needed = sizeof(header) + size_of(size_class);
        if (needed > (size_t)(heap->accessible - heap->top) && !make_room(heap, needed))
            return NULL;
        block = (void **)(heap->top + sizeof(header));
        MV_POISON(heap->top, needed + sizeof(header));
        heap->top += needed;
    }
    ((header *)block)[-1] = (header){.size_class = size_class, .state = IN_USE};
    MV_UNPOISON(block, bytes);
    return block;
}

void *mv_heap_alloc_zeroed(mv_heap *heap, size_t bytes) {
    const char *untouched = heap->top;
    char *block = mv_heap_alloc(heap, bytes);
    if (block && block < untouched)
        memset(block, 0, bytes);
    return block;
}

bool mv_heap_free(mv_heap *heap, void *block) {
    header *head = (header *)block - 1;
    if (head->state != IN_USE || head->size_class >= MV_HEAP_CLASSES)
        return false;
    unsigned size_class = head->size_class;
    void **start = block;
    MV_POISON(block, size_of(size_class));
    head->state = 0;
    *start = heap->free_blocks[size_class];
    heap->free_blocks[size_class] = start;
    return true;
}

size_t mv_heap_capacity(const void *block) {
    const header *head = (const header *)block - 1;
    return size_of(head->size_class);
}

void mv_heap_reset(mv_heap *heap) {
    if (heap->top == heap->base)
        return;
    mv_wipe(heap->base, (size_t)(heap->top - heap->base));
    heap->top = heap->base;
    memset(heap->free_blocks, 0, sizeof heap->free_blocks);
}
