/* A hash table from 64-bit keys to pointers other than NULL; all zeroes is the empty one. */
#ifndef MV_MAP_H
#define MV_MAP_H

#include <stdint.h>

typedef struct mv_map_slot {
    uint64_t key;
    void *value;
} mv_map_slot;

typedef struct mv_map {
    mv_map_slot *slots;
    uint32_t capacity, count;
} mv_map;

static inline uint64_t mv_pair_key(int high, int low) {
    return (uint64_t)(uint32_t)high << 32 | (uint32_t)low;
}

void *mv_map_get(const mv_map *map, uint64_t key);
void mv_map_put(mv_map *map, uint64_t key, void *value);
void mv_map_remove(mv_map *map, uint64_t key);
void mv_map_clear(mv_map *map);

#endif
