#include "base/map.h"

#include "base/alloc.h"
#include "base/hash.h"

static uint32_t home_of(const mv_map *map, uint64_t key) {
    return (uint32_t)mv_hash_word(0, key) & (map->capacity - 1);
}

static mv_map_slot *slot_of(const mv_map *map, uint64_t key) {
    uint32_t at = home_of(map, key);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

void *mv_map_get(const mv_map *map, uint64_t key) {
    return map->count ? slot_of(map, key)->value : NULL;
}

static void enlarge(mv_map *map) {
    mv_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 8;
    map->slots = MV_NEW_ARRAY(mv_map_slot, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *slot_of(map, old.slots[i].key) = old.slots[i];
    mv_free(old.slots);
}

void mv_map_put(mv_map *map, uint64_t key, void *value) {
    if (2 * map->count >= map->capacity)
        enlarge(map);
    mv_map_slot *slot = slot_of(map, key);
    map->count += !slot->value;
    *slot = (mv_map_slot){key, value};
}

/* Entries that probed past the removed one move back, so that no tombstones pile up. */
void mv_map_remove(mv_map *map, uint64_t key) {
    if (!mv_map_get(map, key))
        return;
    uint32_t mask = map->capacity - 1, hole = (uint32_t)(slot_of(map, key) - map->slots);
    for (uint32_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        if (((at - home_of(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
}

void mv_map_clear(mv_map *map) {
    mv_free(map->slots);
    *map = (mv_map){0};
}
