/* The allocator behind a program's malloc. Unlike base/heap.h it trusts nothing that the program can reach: each block
 * has a sealed header and a mark after its end, and a freed block a checksum of its start.
 *
 * A block has as many usable bytes as the C library would give it, so a slip that is harmless there is harmless here.
 * All blocks lie between `base` and `top`, so an arena can be hashed, and emptied in one step. */
#ifndef MV_ARENA_H
#define MV_ARENA_H

#include "base/heap.h"
#include "host/host.h"

typedef struct mv_arena {
    char *base, *top, *accessible, *end;
    bool is_suspect; /* an allocation has failed over a freed block that has changed */
    struct mv_block_header *freed[MV_HEAP_CLASSES];
} mv_arena;

/* Who allocates or frees: a copy, or -1, and a return address. */
typedef struct mv_caller {
    int copy;
    const void *site;
} mv_caller;

void mv_arena_init(mv_arena *arena, void *base, size_t bytes);
void mv_arena_reset(mv_arena *arena);
/* `alignment` is a power of 2. NULL if the arena is full or suspect. */
void *mv_arena_alloc(mv_arena *arena, size_t bytes, size_t alignment, bool zeroed, mv_caller caller);

/* What is wrong with giving this address back, if anything. The three that follow take only blocks that pass. */
mv_misuse mv_arena_check(const mv_arena *arena, const void *block);
void mv_arena_free(mv_arena *arena, void *block, mv_caller caller);
/* False, and no effect, if the block has no room. */
bool mv_arena_resize(void *block, size_t bytes);
size_t mv_arena_usable(const void *block);

/* These three go through all blocks. The first damage, if there is any: */
mv_misuse mv_arena_audit(const mv_arena *arena);
/* The bytes from that address to the end of its block; 0 if that is not in use. */
size_t mv_arena_room_at(const mv_arena *arena, const void *address);
uint64_t mv_arena_hash_small_blocks(const mv_arena *arena, uint64_t hash);

#endif
