#include "host/pieces.h"

#include "base/alloc.h"
#include "base/kernel.h"
#include "base/region.h"
#include "host/unwatched.h"

#include <signal.h>
#include <sys/mman.h>

enum { WORTH_PROTECTING = 16 << 10, MOST_PIECES = 16000, MOST_RANGES = 256 };

typedef struct tracker {
    char bases[MOST_PIECES][MV_PAGE];
    mv_piece_of_state pieces[MOST_PIECES];
    mv_piece_of_state protected[MOST_RANGES];
    int count, protected_count;
    bool has_overflowed;
} tracker;

/* Outside of what it tracks. */
static tracker *own;

static void protect(mv_range pages, int protection) {
    own->has_overflowed |= MV_KERNEL(mprotect, pages.start, pages.bytes, protection) != 0;
}

void mv_pieces_end(void) {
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
        mv_pieces_end();
        return;
    }
    own->pieces[index] = (mv_piece_of_state){live, own->bases[index], is_programs};
    mv_copy_unwatched(own->bases[index], live.start, live.bytes);
}

static void add_pieces(char *start, const char *end, bool is_programs) {
    for (; start < end; start += MV_PAGE)
        add_piece((mv_range){start, MV_MIN((size_t)(end - start), (size_t)MV_PAGE)}, is_programs);
}

static void track(mv_range range, bool is_programs, bool protects) {
    char *start = range.start - (uintptr_t)range.start % sizeof(uint64_t), *end = range.start + range.bytes;
    end += -(uintptr_t)end % sizeof(uint64_t);
    if (!protects || range.bytes < WORTH_PROTECTING || own->protected_count == MOST_RANGES) {
        add_pieces(start, end, is_programs);
        return;
    }
    char *first = start + -(uintptr_t)start % MV_PAGE, *last = end - (uintptr_t)end % MV_PAGE;
    add_pieces(start, first, is_programs);
    add_pieces(last, end, is_programs);
    own->protected[own->protected_count++] = (mv_piece_of_state){{first, (size_t)(last - first)}, NULL, is_programs};
}

void mv_pieces_track(mv_range range, bool is_programs) {
    track(range, is_programs, true);
}

/* The kernel must be able to write to the stack of the signal handlers. */
static void track_data(mv_range data, bool is_programs, bool protects) {
    stack_t handlers = {0};
    MV_KERNEL(sigaltstack, NULL, &handlers);
    size_t before = (size_t)((char *)handlers.ss_sp - data.start), after = before + handlers.ss_size;
    if (before < data.bytes) {
        track((mv_range){data.start, before}, is_programs, protects);
        data = (mv_range){data.start + after, data.bytes - after};
    }
    track(data, is_programs, protects);
}

void mv_pieces_track_images(bool protects_program) {
    int count;
    for (const mv_image *image = mv_images(&count); count > 0; count--, image++) {
        if (!image->own && !image->resettable && image != mv_image_at(&own))
            continue;
        for (int i = 0; i < image->data_count; i++)
            track_data(image->data[i], image->own, protects_program || !image->own);
        add_pieces(image->tls.start - (uintptr_t)image->tls.start % sizeof(uint64_t),
                   image->tls.start + image->tls.bytes +
                       -(uintptr_t)(image->tls.start + image->tls.bytes) % sizeof(uint64_t),
                   false);
    }
}

void mv_pieces_begin(void) {
    size_t bytes = sizeof *own;
    own = own ? own : mv_reserve(&bytes);
    if (!own || bytes < sizeof *own)
        mv_die("no room for snapshots");
    own->count = 0;
    own->has_overflowed = false;
}

void mv_pieces_protect(void) {
    for (int i = 0; i < own->protected_count; i++)
        protect(own->protected[i].live, PROT_READ);
}

const mv_piece_of_state *mv_pieces_of_state(int *count) {
    *count = own->count;
    return own->pieces;
}

bool mv_pieces_have_overflowed(void) {
    return own->has_overflowed;
}

static const mv_piece_of_state *protected_range_at(const void *address) {
    for (int i = 0; own && i < own->protected_count; i++)
        if ((uintptr_t)address - (uintptr_t)own->protected[i].live.start < own->protected[i].live.bytes)
            return &own->protected[i];
    return NULL;
}

bool mv_pieces_are_protected_at(const void *address) {
    return protected_range_at(address) != NULL;
}

bool mv_pieces_take_fault(const void *address) {
    const mv_piece_of_state *range = protected_range_at(address);
    if (!range)
        return false;
    mv_range page = {(char *)address - (uintptr_t)address % MV_PAGE, MV_PAGE};
    add_piece(page, range->is_programs);
    protect(page, PROT_READ | PROT_WRITE);
    if (own->has_overflowed)
        mv_pieces_end();
    return true;
}
