/* The containers, and the framing of the wire. */
#include "base/alloc.h"
#include "base/heap.h"
#include "base/map.h"
#include "sim/agenda.h"
#include "tests/seeded.h"
#include "tests/unit/unit.h"
#include "wire/wire.h"

#include <string.h>

static mv_heap new_heap(size_t bytes) {
    mv_heap heap;
    void *base = mv_reserve(&bytes);
    mv_heap_init(&heap, base, bytes);
    return heap;
}

static void heap_blocks_never_overlap(void) {
    enum { SLOTS = 64 };
    mv_heap heap = new_heap(1 << 28);
    unsigned char *blocks[SLOTS] = {NULL};
    size_t sizes[SLOTS] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 5000; step++) {
        int slot = mv_draw(&seed, 0, SLOTS - 1);
        if (blocks[slot]) {
            CU_ASSERT(blocks[slot][0] == slot && blocks[slot][sizes[slot] - 1] == slot);
            CU_ASSERT(mv_heap_free(&heap, blocks[slot]));
        }
        sizes[slot] = (size_t)mv_draw(&seed, 1, 1 << mv_draw(&seed, 1, 16));
        blocks[slot] = mv_heap_alloc(&heap, sizes[slot]);
        CU_ASSERT((uintptr_t)blocks[slot] % 16 == 0 && mv_heap_capacity(blocks[slot]) >= sizes[slot]);
        memset(blocks[slot], slot, sizes[slot]);
    }
}

static void heap_notices_misuse_and_starts_over_clean(void) {
    mv_heap heap = new_heap(1 << 16);
    char *block = mv_heap_alloc(&heap, 100);
    memset(block, 7, 100);
    CU_ASSERT_PTR_NULL(mv_heap_alloc(&heap, 1 << 16));
    CU_ASSERT(mv_heap_free(&heap, block));
    CU_ASSERT_FALSE(mv_heap_free(&heap, block));
    mv_heap_reset(&heap);
    CU_ASSERT_PTR_EQUAL(mv_heap_alloc(&heap, 100), block);
    CU_ASSERT_EQUAL(block[99], 0);
}

static void map_agrees_with_an_array(void) {
    enum { KEYS = 200 };
    static char values[KEYS];
    void *expected[KEYS] = {NULL};
    mv_map map = {0};
    uint64_t seed = 2;
    for (int step = 0; step < 20000; step++) {
        int key = mv_draw(&seed, 0, KEYS - 1), other = mv_draw(&seed, 0, KEYS - 1);
        expected[key] = mv_draw(&seed, 0, 1) ? &values[other] : NULL;
        if (expected[key])
            mv_map_put(&map, mv_pair_key(key, -key), expected[key]);
        else
            mv_map_remove(&map, mv_pair_key(key, -key));
        CU_ASSERT_PTR_EQUAL(mv_map_get(&map, mv_pair_key(other, -other)), expected[other]);
    }
}

static void agenda_rings_by_time_then_by_order(void) {
    enum { ALARMS = 300 };
    static mv_alarm alarms[ALARMS];
    mv_agenda agenda = {0};
    uint64_t seed = 3;
    int rung = 0;
    for (int i = 0; i < 2 * ALARMS; i++) /* the second time round moves them */
        mv_agenda_set(&agenda, &alarms[i % ALARMS], mv_draw(&seed, 0, i % 2 ? 20 : 2000));
    for (int i = 0; i < ALARMS; i += 3)
        mv_agenda_cancel(&agenda, &alarms[i]);
    for (mv_alarm *last = NULL, *next; (next = mv_agenda_first(&agenda)); last = next, rung++) {
        CU_ASSERT(!last || last->time < next->time || (last->time == next->time && last < next));
        mv_agenda_cancel(&agenda, next);
    }
    CU_ASSERT_EQUAL(rung, ALARMS - ALARMS / 3);
}

static void append(void *cursor, const void *bytes, size_t length) {
    *(char **)cursor = mempcpy(*(char **)cursor, bytes, length);
}

static void wire_yields_only_whole_fields(void) {
    char stream[64], *end = stream;
    mv_field field;
    mv_wire_put(append, &end, "key", "a\0b", 3);
    for (const char *cut = stream; cut < end; cut++)
        CU_ASSERT_FALSE(mv_wire_next(&(const char *){stream}, cut, &field));
    CU_ASSERT_FATAL(mv_wire_next(&(const char *){stream}, end, &field));
    CU_ASSERT(mv_field_is(&field, "key") && field.length == 3 && memcmp(field.value, "a\0b", 3) == 0);
}

CU_TestInfo mv_base_tests[] = {
    {"heap blocks never overlap", heap_blocks_never_overlap},
    {"a heap notices misuse, and starts over clean", heap_notices_misuse_and_starts_over_clean},
    {"a map agrees with an array", map_agrees_with_an_array},
    {"an agenda rings by time, then by order", agenda_rings_by_time_then_by_order},
    {"the wire yields only whole fields", wire_yields_only_whole_fields},
    CU_TEST_INFO_NULL,
};
