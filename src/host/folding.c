#include "host/folding.h"

#include "base/hash.h"
#include "base/region.h"
#include "host/libc_effects.h"
#include "host/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define MOST_FOR_ALL ((size_t)1 << 43)
#define MOST_FOR_ONE ((size_t)1 << 37)

enum {
    PIECE = 4 << 20,
    LARGEST_KEPT_WHOLE = 1 << 20, /* when copies are apart, folding so little saves nothing */
    MOST_MAPPINGS = 32768,        /* half of what Linux allows a process */
};

/* Addresses that repeat a piece, which lies at their start. The mappings outlast a reset. */
typedef struct arena {
    size_t mapped, used;
} arena;

typedef struct block {
    mv_range range;
    int mappings; /* of one that is folded in part, and lies outside the arena */
} block;

typedef struct mv_folded_blocks {
    MV_ARRAY(block) live; /* in order of address */
} mv_folded_blocks;

static struct {
    char *base; /* NULL if there is no room */
    size_t stride;
    arena *arenas;
    int count, mappings;
    size_t bytes; /* of all blocks so far */
    bool is_apart;
} folding;

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) / unit * unit;
}

static void reserve(int count) {
    folding.count = count;
    folding.stride = MV_MIN(MOST_FOR_ONE, MOST_FOR_ALL / (size_t)count) / PIECE * PIECE;
    void *base = mmap(NULL, folding.stride * (size_t)count, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    folding.arenas = calloc((size_t)count, sizeof(arena));
    folding.base = base == MAP_FAILED || !folding.arenas ? NULL : base;
}

/* This comes before any execution, so that addresses are the same in all. */
void mv_folding_keep_apart(int count) {
    folding.is_apart = true;
    reserve(count);
}

size_t mv_folded_bytes(void) {
    return folding.bytes;
}

void mv_folding_reset(void) {
    folding.bytes = 0;
    for (int i = 0; folding.mappings > 0 && i < folding.count; i++) {
        memset(folding.base + (size_t)i * folding.stride, 0, MV_MIN(folding.arenas[i].used, PIECE));
        folding.arenas[i].used = 0;
    }
}

static arena *own_arena(void) {
    return &folding.arenas[folding.is_apart ? mv_running->id : 0];
}

static char *own_piece(void) {
    return folding.base + (size_t)(own_arena() - folding.arenas) * folding.stride;
}

/* Asking to move none of a shared mapping makes a second one of the same memory. */
static bool repeat_piece(char *at, size_t offset, size_t bytes) {
    bool is_done = folding.mappings < MOST_MAPPINGS &&
                   mremap(own_piece() + offset, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, at) != MAP_FAILED;
    folding.mappings += is_done;
    return is_done;
}

static bool use_arena_up_to(size_t end) {
    arena *own = own_arena();
    if (own->mapped == 0) {
        if (mmap(own_piece(), PIECE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED)
            return false;
        own->mapped = PIECE;
        folding.mappings++;
    }
    for (; own->mapped < end; own->mapped += PIECE)
        if (end > folding.stride || !repeat_piece(own_piece() + own->mapped, 0, PIECE))
            return false;
    own->used = MV_MAX(own->used, end);
    return true;
}

static bool should_fold(size_t bytes) {
    if (!mv_running || bytes == 0 || bytes > MOST_FOR_ONE || (folding.is_apart && bytes <= LARGEST_KEPT_WHOLE))
        return false;
    if (folding.is_apart && mv_running->id >= folding.count)
        return false;
    if (folding.count == 0)
        reserve(1);
    if (!mv_running->folded)
        mv_running->folded = MV_NEW(mv_folded_blocks);
    return folding.base != NULL;
}

static void *add_block(block added) {
    mv_folded_blocks *own = mv_running->folded;
    MV_PUSH(own->live, added);
    folding.bytes += added.range.bytes;
    int place = own->live.count - 1;
    for (; place > 0 && own->live.items[place - 1].range.start > added.range.start; place--)
        own->live.items[place] = own->live.items[place - 1];
    own->live.items[place] = added;
    return added.range.start;
}

static size_t first_gap_for(size_t bytes) {
    size_t gap = 0;
    for (int i = 0; i < mv_running->folded->live.count; i++) {
        const mv_range *taken = &mv_running->folded->live.items[i].range;
        size_t offset = (uintptr_t)taken->start - (uintptr_t)own_piece();
        if (offset < folding.stride && offset < gap + bytes)
            gap = offset + taken->bytes;
    }
    return gap;
}

void *mv_folded_alloc(size_t bytes) {
    if (!should_fold(bytes))
        return calloc(1, bytes);
    size_t whole = round_up(bytes, MV_PAGE), offset = first_gap_for(whole);
    return use_arena_up_to(offset + whole) ? add_block((block){{own_piece() + offset, whole}, 0}) : calloc(1, bytes);
}

/* Returns how far it has got. */
static size_t fold_range(char *start, size_t from, size_t to) {
    while (from < to) {
        size_t bytes = MV_MIN(to - from, PIECE - from % PIECE);
        if (!repeat_piece(start + from, from % PIECE, bytes))
            break;
        from += bytes;
    }
    return from;
}

static void hash_from_now_on(char *start, size_t from, size_t to) {
    if (from < to)
        MV_PUSH(mv_running->mappings, (mv_range){start + from, to - from});
}

void *mv_folded_alloc_partly(size_t bytes, const size_t *bounds, int ranges) {
    if (bytes < MV_PAGE || !should_fold(bytes) || folding.mappings >= MOST_MAPPINGS || !use_arena_up_to(PIECE))
        return calloc(1, bytes);
    size_t whole = round_up(bytes, MV_PAGE), private_from = 0;
    char *start = mmap(NULL, whole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    mv_spoil_reset();
    int before = folding.mappings++;
    for (const size_t *range = bounds; range < bounds + 2 * (size_t)ranges; range += 2) {
        size_t from = round_up(range[0], MV_PAGE), to = range[1] == bytes ? whole : range[1] / MV_PAGE * MV_PAGE;
        if (from >= to)
            continue;
        hash_from_now_on(start, private_from, from);
        private_from = fold_range(start, from, to);
        folding.mappings++;
    }
    hash_from_now_on(start, private_from, whole);
    return add_block((block){{start, whole}, folding.mappings - before});
}

static block *find_block(const void *start) {
    mv_folded_blocks *own = mv_running && (uintptr_t)start % MV_PAGE == 0 ? mv_running->folded : NULL;
    for (int i = 0; own && i < own->live.count; i++)
        if (own->live.items[i].range.start == start)
            return &own->live.items[i];
    return NULL;
}

size_t mv_folded_size(const void *start) {
    const block *found = find_block(start);
    if (!found && mv_running && folding.base &&
        (uintptr_t)start - (uintptr_t)folding.base < folding.stride * (size_t)folding.count)
        mv_host_crash("it frees shared memory twice, or by an address that it was not given");
    return found ? found->range.bytes : 0;
}

void mv_folded_free(void *start) {
    mv_folded_blocks *own = mv_running->folded;
    block *found = find_block(start), freed = *found;
    memmove(found, found + 1, (size_t)(own->live.items + --own->live.count - found) * sizeof *found);
    if (freed.mappings == 0)
        return;
    mv_forget_mappings(freed.range);
    munmap(freed.range.start, freed.range.bytes);
    folding.mappings -= freed.mappings;
}

/* A block that is folded in part has contents that matter, and becomes an ordinary one. */
void *mv_folded_realloc(void *start, size_t bytes) {
    block old = *find_block(start);
    void *moved = bytes == 0 ? NULL : old.mappings ? malloc(bytes) : mv_folded_alloc(bytes);
    if (moved && old.mappings)
        memcpy(moved, start, MV_MIN(bytes, old.range.bytes));
    if (moved || bytes == 0)
        mv_folded_free(start);
    return moved;
}

bool mv_is_folded(uintptr_t low, uintptr_t high) {
    const mv_folded_blocks *own = mv_running ? mv_running->folded : NULL;
    for (int i = 0; own && i < own->live.count; i++) {
        const mv_range *range = &own->live.items[i].range;
        if ((uintptr_t)range->start < high && low < (uintptr_t)range->start + range->bytes)
            return true;
    }
    return false;
}

uint64_t mv_folded_hash(uint64_t hash) {
    if (!mv_running || !mv_running->folded || !folding.base)
        return hash;
    for (int i = 0; i < mv_running->folded->live.count; i++)
        hash = mv_hash_bytes(hash, &mv_running->folded->live.items[i].range, sizeof(mv_range));
    return mv_hash_bytes(hash, own_piece(), MV_MIN(own_arena()->used, PIECE));
}
