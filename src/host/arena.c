#include "host/arena.h"

#include "base/alloc.h"
#include "base/hash.h"
#include "host/pages.h"

#include <string.h>
#include <sys/mman.h>

enum {
    GRAIN = 16,
    MOST_SUMMED = 1024,
    OPENED_AT_ONCE = 8 << 20,
    /* Freed blocks from this size on go back to the system, once there are so many bytes of them. */
    LARGE = 128 << 10,
    MOST_IDLE = 64 << 20,
    MOST_HASHED = 64 << 20,
};
#define LARGEST_BLOCK ((size_t)1 << 45)
#define END_MARK 0xd1c3b5a7998b7d6fU

/* A block with a larger alignment lies inside an ordinary one, behind a header of its own. */
typedef enum state { USED = 1, FREED, RETURNED, INNER, INNER_FREED } state;

/* What names the block comes first, where a write just before the block leaves it alone. */
typedef struct mv_block_header {
    const void *site; /* that has allocated or freed it */
    int32_t copy;
    uint8_t size_class, state;
    uint16_t unused;
    uint64_t extent; /* the bytes asked for; once freed, the next free block; for INNER, the way back to the outer */
    uint32_t sum, seal;
} header;

static size_t idle_bytes;

static uint32_t seal_of(const header *head) {
    uint64_t kind = (uint64_t)(uint32_t)head->copy << 16 | (uint64_t)head->size_class << 8 | head->state;
    uint64_t first = mv_hash_word((uintptr_t)head ^ kind << 16, (uintptr_t)head->site);
    return (uint32_t)mv_hash_word(first ^ (uint64_t)head->sum << 32, head->extent);
}

static void *seal(header *head) {
    head->seal = seal_of(head);
    return head + 1;
}

static bool is_sealed(const header *head) {
    return head->state != 0 && head->seal == seal_of(head);
}

static size_t usable_for(size_t bytes) {
    return MV_MAX((bytes + 8 + GRAIN - 1) / GRAIN * GRAIN, 2 * (size_t)GRAIN) - 8;
}

static size_t room_of(const header *head) {
    return mv_heap_class_bytes(head->size_class);
}

static uint64_t *end_mark_of(const header *head) {
    return (uint64_t *)((const char *)(head + 1) + usable_for(head->extent));
}

static uint32_t sum_of(const header *head) {
    typedef uint64_t pair __attribute__((vector_size(GRAIN), may_alias));
    const pair *pairs = (const pair *)(head + 1);
    pair sum = {0}, weighted = {0};
    for (size_t i = 0, count = MV_MIN(room_of(head), MOST_SUMMED) / sizeof *pairs; i < count; i++) {
        sum += pairs[i];
        weighted += sum;
    }
    return (uint32_t)mv_hash_word(mv_hash_word(sum[0], weighted[1]), sum[1] + 3 * weighted[0]);
}

void mv_arena_init(mv_arena *arena, void *base, size_t bytes) {
    *arena = (mv_arena){.base = base, .top = base, .accessible = base, .end = (char *)base + bytes};
}

void mv_arena_reset(mv_arena *arena) {
    idle_bytes = 0;
    if (arena->top == arena->base)
        return;
    mv_wipe(arena->base, (size_t)(arena->top - arena->base));
    arena->top = arena->base;
    arena->is_suspect = false;
    memset(arena->freed, 0, sizeof arena->freed);
}

static header *carve(mv_arena *arena, unsigned size_class) {
    size_t needed = sizeof(header) + mv_heap_class_bytes(size_class);
    if (needed > (size_t)(arena->accessible - arena->top)) {
        size_t more = MV_MIN((needed / OPENED_AT_ONCE + 1) * OPENED_AT_ONCE, (size_t)(arena->end - arena->accessible));
        if (needed > (size_t)(arena->end - arena->top) ||
            mprotect(arena->accessible, more, PROT_READ | PROT_WRITE) != 0)
            return NULL;
        arena->accessible += more;
    }
    arena->top += needed;
    return (header *)(arena->top - needed);
}

/* The whole pages past what the checksum covers. */
static mv_range returnable(header *head) {
    uintptr_t start = ((uintptr_t)(head + 1) + MOST_SUMMED + MV_PAGE - 1) / MV_PAGE * MV_PAGE;
    uintptr_t end = ((uintptr_t)(head + 1) + room_of(head)) / MV_PAGE * MV_PAGE;
    return (mv_range){(char *)start, end - start};
}

static void clear(header *head, size_t bytes) {
    char *block = (char *)(head + 1);
    if (head->state != RETURNED) {
        memset(block, 0, bytes);
        return;
    }
    mv_range fresh = returnable(head);
    memset(block, 0, (size_t)(fresh.start - block));
    memset(fresh.start + fresh.bytes, 0, (size_t)(block + room_of(head) - fresh.start) - fresh.bytes);
}

static void *alloc_plainly(mv_arena *arena, size_t bytes, bool zeroed, mv_caller caller) {
    unsigned size_class = mv_heap_class_of(usable_for(bytes) + sizeof(uint64_t));
    header *head = arena->freed[size_class];
    if (head) {
        arena->is_suspect = !is_sealed(head) || head->sum != sum_of(head);
        if (arena->is_suspect)
            return NULL;
        arena->freed[size_class] = (header *)head->extent;
        idle_bytes -= head->state == FREED && room_of(head) >= LARGE ? room_of(head) : 0;
        if (zeroed)
            clear(head, bytes);
    }
    head = head ? head : carve(arena, size_class);
    if (!head)
        return NULL;
    *head = (header){caller.site, caller.copy, (uint8_t)size_class, USED, .extent = bytes};
    *end_mark_of(head) = END_MARK;
    return seal(head);
}

void *mv_arena_alloc(mv_arena *arena, size_t bytes, size_t alignment, bool zeroed, mv_caller caller) {
    if (bytes > LARGEST_BLOCK || alignment > LARGEST_BLOCK)
        return NULL;
    if (alignment <= GRAIN)
        return alloc_plainly(arena, bytes, zeroed, caller);
    char *outer = alloc_plainly(arena, usable_for(bytes) + alignment + sizeof(header), zeroed, caller);
    if (!outer)
        return NULL;
    size_t offset = sizeof(header) + (-((uintptr_t)outer + sizeof(header)) & (alignment - 1));
    header *inner = (header *)(outer + offset) - 1;
    mv_arena_resize(outer, offset + MV_MAX(bytes, 3 * sizeof(uint64_t)));
    *inner = (header){caller.site, caller.copy, .state = INNER, .extent = offset};
    return seal(inner);
}

static header *outer_header(const void *block) {
    const header *head = (const header *)block - 1;
    return (header *)((const char *)head - (head->state == INNER ? head->extent : 0));
}

static mv_misuse misuse_of(mv_misuse_kind kind, const header *head) {
    return (mv_misuse){kind, head->copy, head->site, head->state == USED ? head->extent : 0};
}

mv_misuse mv_arena_check(const mv_arena *arena, const void *block) {
    const header *head = (const header *)block - 1;
    if ((uintptr_t)block % GRAIN == 0 && (const char *)head >= arena->base && (const char *)block < arena->top &&
        is_sealed(head) && is_sealed(outer_header(block))) {
        head = outer_header(block);
        if (head->state != USED)
            return misuse_of(MV_FREED_TWICE, head);
        return *end_mark_of(head) == END_MARK ? (mv_misuse){0} : misuse_of(MV_OVERRUN, head);
    }
    mv_misuse damage = mv_arena_audit(arena); /* which may be why there is no header */
    return damage.kind ? damage : (mv_misuse){.kind = MV_NOT_A_BLOCK, .copy = -1};
}

void mv_arena_free(mv_arena *arena, void *block, mv_caller caller) {
    header *inner = (header *)block - 1, *head = outer_header(block);
    if (inner != head) {
        *inner = (header){caller.site, caller.copy, .state = INNER_FREED};
        seal(inner);
    }
    *head = (header){caller.site, caller.copy, head->size_class, FREED,
                     .extent = (uintptr_t)arena->freed[head->size_class]};
    if (room_of(head) >= LARGE) {
        mv_range pages = returnable(head);
        if (idle_bytes + room_of(head) > MOST_IDLE && madvise(pages.start, pages.bytes, MADV_DONTNEED) == 0)
            head->state = RETURNED;
        else
            idle_bytes += room_of(head);
    }
    head->sum = sum_of(head);
    seal(head);
    arena->freed[head->size_class] = head;
}

bool mv_arena_resize(void *block, size_t bytes) {
    header *head = (header *)block - 1;
    if (head->state != USED || bytes > LARGEST_BLOCK || usable_for(bytes) + sizeof(uint64_t) > room_of(head))
        return false;
    head->extent = bytes;
    *end_mark_of(head) = END_MARK;
    seal(head);
    return true;
}

size_t mv_arena_usable(const void *block) {
    return (size_t)((const char *)end_mark_of(outer_header(block)) - (const char *)block);
}

static const header *next_after(const header *head) {
    return (const header *)((const char *)(head + 1) + room_of(head));
}

static bool is_block(const mv_arena *arena, const header *head) {
    return (const char *)head < arena->top && is_sealed(head);
}

mv_misuse mv_arena_audit(const mv_arena *arena) {
    const header *head = (const header *)arena->base;
    for (; is_block(arena, head); head = next_after(head)) {
        if (head->state == USED && *end_mark_of(head) != END_MARK)
            return misuse_of(MV_OVERRUN, head);
        if (head->state != USED && head->sum != sum_of(head))
            return misuse_of(MV_WRITTEN_AFTER_FREE, head);
    }
    return (const char *)head < arena->top ? (mv_misuse){MV_UNDERRUN, head->copy, head->site, 0} : (mv_misuse){0};
}

size_t mv_arena_room_at(const mv_arena *arena, const void *address) {
    const header *head = (const header *)arena->base;
    while (is_block(arena, head) && (const void *)next_after(head) <= address)
        head = next_after(head);
    if (!is_block(arena, head) || head->state != USED)
        return 0;
    const char *end =
        (const char *)(head + 1) + MV_MIN((head->extent + GRAIN - 1) / GRAIN * GRAIN, usable_for(head->extent));
    return end > (const char *)address ? (size_t)(end - (const char *)address) : 0;
}

uint64_t mv_arena_hash_small_blocks(const mv_arena *arena, uint64_t hash) {
    size_t hashed = 0;
    for (const header *head = (const header *)arena->base; is_block(arena, head) && hashed < MOST_HASHED;
         head = next_after(head)) {
        size_t bytes = head->state == USED && head->extent < LARGE ? head->extent : 0;
        hash = mv_hash_bytes(hash, head + 1, bytes);
        hashed += sizeof *head + bytes;
    }
    return hash;
}
