#include "host/snapshots.h"

#include "base/poison.h"
#include "host/arena.h"
#include "host/heaps.h"
#include "host/process.h"
#include "host/registers.h"
#include "host/reset.h"
#include "host/stacks.h"
#include "host/unwatched.h"

enum {
    FEW_PIECES = 96,
    CHUNK = 64,
    CHUNKS_A_BATCH = 25,
    ROOM_TO_GROW = 64 << 20, /* more than the pieces can take in */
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
    int copy;
    bool has_base, is_dispensable;
    mv_arena *arena;
    const mv_region *regions[2];
    const char *ends[2]; /* of what was accessible of those */
} tracker;

/* Outside of what it tracks. */
static tracker *own;

static void make_room(mv_region *region) {
    if ((size_t)(region->accessible - region->top) < ROOM_TO_GROW)
        mv_region_open(region, ROOM_TO_GROW);
}

void mv_snapshots_begin(int copy) {
    size_t bytes = MV_MAX(sizeof *own, (size_t)MV_PAGE);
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
    own->copy = copy;
    own->arena = arena;
    own->is_dispensable = false;
    own->has_base = true;
    mv_pieces_begin();
    for (int i = 0; i < 2; i++) {
        own->ends[i] = own->regions[i]->accessible;
        mv_pieces_track((mv_range){own->regions[i]->base, (size_t)(own->ends[i] - own->regions[i]->base)}, i == 0);
    }
    mv_pieces_track((mv_range){(char *)arena, sizeof *arena}, false);
    mv_pieces_track_images(true);
    mv_pieces_protect();
}

void mv_snapshots_end(void) {
    if (!mv_snapshots_have_base())
        return;
    mv_pieces_end();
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
           (!mv_snapshots_have_base() || (!mv_pieces_have_overflowed() && own->regions[0]->accessible == own->ends[0] &&
                                          own->regions[1]->accessible == own->ends[1]));
}

bool mv_snapshots_take_fault(const void *address) {
    int count = 0;
    if (mv_snapshots_have_base() && own->is_dispensable && mv_pieces_are_protected_at(address))
        mv_pieces_of_state(&count);
    if (count < FEW_PIECES)
        return mv_pieces_take_fault(address);
    mv_snapshots_end();
    return true;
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
    int count;
    for (const mv_piece_of_state *piece = mv_pieces_of_state(&count); count > 0; count--, piece++) {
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
    int count;
    for (const mv_piece_of_state *piece = mv_pieces_of_state(&count); count > 0; count--, piece++)
        mv_copy_unwatched(piece->live.start, piece->base, piece->live.bytes);
    for (const batch *changes = snapshot->changes; changes; changes = changes->next)
        for (const chunk *each = changes->chunks; each < changes->chunks + changes->count; each++)
            mv_copy_unwatched(each->place.start, each->words, each->place.bytes);
    mv_copy_unwatched(snapshot->stack.start, snapshot->saved_stack, snapshot->stack.bytes);
    MV_UNPOISON(own->regions[1]->base, mv_region_used(own->regions[1]));
    MV_UNPOISON(snapshot->stack.start - (64 << 10), snapshot->stack.bytes + (64 << 10));
}
