#include "host/snapshots.h"

#include "base/kernel.h"
#include "base/poison.h"
#include "host/arena.h"
#include "host/heaps.h"
#include "host/process.h"
#include "host/registers.h"
#include "host/reset.h"
#include "host/stacks.h"
#include "host/unwatched.h"

#include <signal.h>
#include <sys/mman.h>

enum {
    WORTH_PROTECTING = 16 << 10,
    MOST_PIECES = 6000,
    FEW_PIECES = 96,
    MOST_RANGES = 256,
    CHUNK = 64,
    CHUNKS_A_BATCH = 25,
    ROOM_TO_GROW = 32 << 20, /* more than the pieces can take in */
};

typedef struct chunk {
    mv_range place;
    uint64_t words[CHUNK / sizeof(uint64_t)];
} chunk;

/* All have one size, so that the memory of small snapshots serves for large ones. */
typedef struct batch {
    struct batch *next;
    int count;
    chunk chunks[CHUNKS_A_BATCH];
} batch;

struct mv_snapshot {
    batch *changes;
    mv_range stack;
    char saved_stack[];
};

typedef struct tracker {
    char bases[MOST_PIECES][MV_PAGE];
    mv_piece_of_state pieces[MOST_PIECES];
    mv_piece_of_state protected[MOST_RANGES];
    int count, protected_count, copy;
    bool has_base, has_overflowed, is_dispensable;
    mv_arena *arena;
    const mv_region *regions[2];
    const char *ends[2]; /* of what was accessible of those */
} tracker;

/* Outside of what it tracks. */
static tracker *own;

static void protect(mv_range pages, int protection) {
    own->has_overflowed |= MV_KERNEL(mprotect, pages.start, pages.bytes, protection) != 0;
}

static void unprotect_all(void) {
    for (int i = 0; i < own->protected_count; i++)
        protect(own->protected[i].live, PROT_READ | PROT_WRITE);
    own->protected_count = 0;
}

/* A signal handler may fault in the middle of this. */
static void add_piece(mv_range live, bool is_programs) {
    int index = __atomic_fetch_add(&own->count, 1, __ATOMIC_RELAXED);
    if (index >= MOST_PIECES) {
        own->count = MOST_PIECES;
        own->has_overflowed = true;
        unprotect_all();
        return;
    }
    own->pieces[index] = (mv_piece_of_state){live, own->bases[index], is_programs};
    mv_copy_unwatched(own->bases[index], live.start, live.bytes);
}

static void add_pieces(char *start, const char *end, bool is_programs) {
    for (; start < end; start += MV_PAGE)
        add_piece((mv_range){start, MV_MIN((size_t)(end - start), (size_t)MV_PAGE)}, is_programs);
}

static void track(mv_range range, bool is_programs) {
    char *start = range.start - (uintptr_t)range.start % sizeof(uint64_t), *end = range.start + range.bytes;
    end += -(uintptr_t)end % sizeof(uint64_t);
    if (range.bytes < WORTH_PROTECTING || own->protected_count == MOST_RANGES) {
        add_pieces(start, end, is_programs);
        return;
    }
    char *first = start + -(uintptr_t)start % MV_PAGE, *last = end - (uintptr_t)end % MV_PAGE;
    add_pieces(start, first, is_programs);
    add_pieces(last, end, is_programs);
    own->protected[own->protected_count++] = (mv_piece_of_state){{first, (size_t)(last - first)}, NULL, is_programs};
}

/* The kernel must be able to write to the stack of the signal handlers. */
static void track_data(mv_range data, bool is_programs) {
    stack_t handlers = {0};
    MV_KERNEL(sigaltstack, NULL, &handlers);
    size_t before = (size_t)((char *)handlers.ss_sp - data.start), after = before + handlers.ss_size;
    if (before < data.bytes) {
        track((mv_range){data.start, before}, is_programs);
        data = (mv_range){data.start + after, data.bytes - after};
    }
    track(data, is_programs);
}

static void track_images(void) {
    int count;
    for (const mv_image *image = mv_images(&count); count > 0; count--, image++) {
        if (!image->own && !image->resettable && image != mv_image_at(&own))
            continue;
        for (int i = 0; i < image->data_count; i++)
            track_data(image->data[i], image->own);
        add_pieces(image->tls.start - (uintptr_t)image->tls.start % sizeof(uint64_t),
                   image->tls.start + image->tls.bytes +
                       -(uintptr_t)(image->tls.start + image->tls.bytes) % sizeof(uint64_t),
                   false);
    }
}

static void make_room(mv_region *region) {
    if ((size_t)(region->accessible - region->top) < ROOM_TO_GROW)
        mv_region_open(region, ROOM_TO_GROW);
}

void mv_snapshots_begin(int copy) {
    size_t bytes = sizeof *own;
    own = own ? own : mv_reserve(&bytes);
    if (!own || bytes < sizeof *own)
        mv_die("no room for snapshots");
    mv_snapshots_end();
    mv_arena *arena = mv_heaps_arena_of(copy);
    mv_arena_begin_generation(arena);
    make_room(&arena->region);
    make_room(mv_alloc_region());
    own->regions[0] = &arena->region;
    own->regions[1] = mv_alloc_region();
    own->count = 0;
    own->copy = copy;
    own->arena = arena;
    own->is_dispensable = false;
    own->has_base = true;
    own->has_overflowed = false;
    for (int i = 0; i < 2; i++) {
        own->ends[i] = own->regions[i]->accessible;
        track((mv_range){own->regions[i]->base, (size_t)(own->ends[i] - own->regions[i]->base)}, i == 0);
    }
    track((mv_range){(char *)arena, sizeof *arena}, false);
    track_images();
    for (int i = 0; i < own->protected_count; i++)
        protect(own->protected[i].live, PROT_READ);
}

void mv_snapshots_end(void) {
    if (!mv_snapshots_have_base())
        return;
    unprotect_all();
    own->has_base = own->arena->filling.is_by_hand = false;
}

void mv_snapshots_may_end(bool may) {
    if (own)
        own->is_dispensable = may;
}

bool mv_snapshots_have_base(void) {
    return own && own->has_base;
}

bool mv_snapshots_can_hold_stack(int copy) {
    return mv_stack_owner(mv_entry_registers.stack_pointer) == copy;
}

bool mv_snapshots_are_sound(int copy) {
    return !mv_reset_is_spoilt() && !mv_process_at(copy)->timers && !mv_process_at(copy)->folded &&
           (!mv_snapshots_have_base() || (!own->has_overflowed && own->regions[0]->accessible == own->ends[0] &&
                                          own->regions[1]->accessible == own->ends[1]));
}

const mv_piece_of_state *mv_pieces_of_state(int *count) {
    *count = own->count;
    return own->pieces;
}

bool mv_snapshots_take_fault(const void *address) {
    for (int i = 0; own && i < own->protected_count; i++) {
        if ((uintptr_t)address - (uintptr_t)own->protected[i].live.start >= own->protected[i].live.bytes)
            continue;
        if (own->is_dispensable && own->count >= FEW_PIECES) {
            mv_snapshots_end();
            return true;
        }
        mv_range page = {(char *)address - (uintptr_t)address % MV_PAGE, MV_PAGE};
        add_piece(page, own->protected[i].is_programs);
        protect(page, PROT_READ | PROT_WRITE);
        if (own->has_overflowed)
            unprotect_all();
        return true;
    }
    return false;
}

/* Plain loads, since a sanitizer would object to its red zones. */
static bool differ(const char *live, const char *base, size_t bytes) {
    typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
    const pair *a = (const pair *)live, *b = (const pair *)base;
    if (bytes < CHUNK)
        return true;
    pair differences = (a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]);
    return differences[0] | differences[1];
}

static void add_change(mv_snapshot *snapshot, mv_range place) {
    if (!snapshot->changes || snapshot->changes->count == CHUNKS_A_BATCH) {
        batch *fresh = mv_alloc(sizeof *fresh);
        fresh->next = snapshot->changes;
        fresh->count = 0;
        snapshot->changes = fresh;
    }
    chunk *added = &snapshot->changes->chunks[snapshot->changes->count++];
    added->place = place;
    mv_copy_unwatched(added->words, place.start, place.bytes);
}

mv_snapshot *mv_snapshot_take(void) {
    char *stack_pointer = mv_process_at(own->copy)->stack_pointer;
    mv_range stack = {stack_pointer, (size_t)(mv_stack_top(own->copy) - stack_pointer)};
    mv_snapshot *snapshot = mv_alloc(sizeof *snapshot + stack.bytes);
    *snapshot = (mv_snapshot){.stack = stack};
    mv_copy_unwatched(snapshot->saved_stack, stack.start, stack.bytes);
    for (const mv_piece_of_state *piece = own->pieces; piece < own->pieces + own->count; piece++) {
        for (size_t at = 0; at < piece->live.bytes; at += CHUNK) {
            mv_range place = {piece->live.start + at, MV_MIN(piece->live.bytes - at, (size_t)CHUNK)};
            if (differ(place.start, piece->base + at, place.bytes))
                add_change(snapshot, place);
        }
    }
    return snapshot;
}

void mv_snapshot_free(mv_snapshot *snapshot) {
    for (batch *each = snapshot ? snapshot->changes : NULL, *next; each; each = next) {
        next = each->next;
        mv_free(each);
    }
    mv_free(snapshot);
}

/* A sanitizer's view of what is in use is not restored, so it is told that all may be. */
void mv_snapshot_restore(const mv_snapshot *snapshot) {
    for (const mv_piece_of_state *piece = own->pieces; piece < own->pieces + own->count; piece++)
        mv_copy_unwatched(piece->live.start, piece->base, piece->live.bytes);
    for (const batch *changes = snapshot->changes; changes; changes = changes->next)
        for (const chunk *each = changes->chunks; each < changes->chunks + changes->count; each++)
            mv_copy_unwatched(each->place.start, each->words, each->place.bytes);
    mv_copy_unwatched(snapshot->stack.start, snapshot->saved_stack, snapshot->stack.bytes);
    MV_UNPOISON(own->regions[1]->base, mv_region_used(own->regions[1]));
    MV_UNPOISON(snapshot->stack.start - (64 << 10), snapshot->stack.bytes + (64 << 10));
}
