#include "audit/brief_changes.h"

#include "audit/buffers.h"
#include "base/hash.h"

enum { MOST_STORES = 32 }; /* of one block of code */

typedef struct store {
    mv_stepped_access access;
    mv_busy_buffer *buffer;
    uint64_t before; /* a hash */
} store;

static store stores[MOST_STORES];
static int store_count;

void mv_brief_changes_begin(void) {
    store_count = 0;
}

static uint64_t hash_of(const store *made) {
    const mv_byte_ranges *runs = mv_busy_runs(made->buffer);
    uint64_t hash = 0;
    for (const mv_byte_range *run = runs->items; run < runs->items + runs->count; run++) {
        uintptr_t low = MV_MAX(run->low, made->access.low), high = MV_MIN(run->high, made->access.high);
        hash = low < high ? mv_hash_bytes(hash, (const void *)low, high - low) : hash;
    }
    return hash;
}

void mv_before_store(const mv_stepped_access *access) {
    mv_byte_range range = {access->low, access->high};
    mv_busy_buffer *buffer = mv_busy_find_within(mv_self->busy_buffers[false], range);
    buffer = buffer ? buffer : mv_busy_find_within(mv_self->busy_buffers[MV_FREED_SENDS], range);
    if (!buffer || !buffer->is_compared || buffer->changed_at || store_count == MOST_STORES)
        return;
    store *made = &stores[store_count++];
    *made = (store){*access, buffer, 0};
    made->before = hash_of(made);
}

void mv_after_stores(void) {
    for (const store *each = stores; each < stores + store_count; each++) {
        if (each->buffer->changed_at || hash_of(each) == each->before)
            continue;
        mv_location place = {mv_self->id,
                             {.thread = (uint16_t)mv_self->thread, .site = each->access.frames[0]},
                             mv_copy(each->access.frames, sizeof each->access.frames),
                             each->access.frame_count,
                             .state = "stores to it"};
        each->buffer->changed_at = mv_copy(&place, sizeof place);
    }
    store_count = 0;
}
