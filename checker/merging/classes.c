#include "checker/merging/classes.h"

#include "base/hash.h"
#include "checker/local/attempt.h"

typedef struct listing {
    const mv_future *future;
    struct listing *next;
    int count; /* from this one on */
} listing;

static uint64_t key_of_member(uint64_t group, const mv_standstill *state, int rank) {
    return mv_hash_word(mv_hash_word(group, (uint64_t)rank), state->ranks[rank].hash);
}

static void *layout_of(const mv_standstill *state, int rank) {
    return (void *)(uintptr_t)(state->ranks[rank].layout | 1);
}

void mv_classes_add(mv_classes *classes, mv_standstill *searched) {
    MV_IN_ATTEMPTS_HEAP;
    uint64_t name = mv_hash_word(searched->common, searched->future.behaviour);
    mv_future *future = mv_map_get(&classes->by_behaviour, name);
    if (future) {
        mv_free(searched->future.prospects.known.items);
    } else {
        future = mv_copy(&searched->future, sizeof *future);
        mv_map_put(&classes->by_behaviour, name, future);
    }
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        uint64_t member = key_of_member((uintptr_t)future, searched, rank);
        if (mv_map_get(&classes->members, member))
            continue;
        mv_map_put(&classes->members, member, layout_of(searched, rank));
        uint64_t key = key_of_member(searched->common, searched, rank);
        listing *others = mv_map_get(&classes->by_member, key);
        mv_map_put(&classes->by_member, key,
                   mv_copy(&(listing){future, others, others ? others->count + 1 : 1}, sizeof(listing)));
    }
}

static bool covers(const mv_classes *classes, const mv_future *future, const mv_standstill *state, bool *has_moved) {
    *has_moved = false;
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        void *layout = mv_map_get(&classes->members, key_of_member((uintptr_t)future, state, rank));
        if (!layout)
            return false;
        *has_moved |= layout != layout_of(state, rank);
    }
    return true;
}

const mv_future *mv_classes_find(const mv_classes *classes, const mv_standstill *state, bool *has_moved) {
    const listing *fewest = NULL;
    for (int rank = 0; rank < mv_world.setup.size; rank++) {
        const listing *those = mv_map_get(&classes->by_member, key_of_member(state->common, state, rank));
        if (!those)
            return NULL;
        fewest = fewest && fewest->count <= those->count ? fewest : those;
    }
    while (fewest && !covers(classes, fewest->future, state, has_moved))
        fewest = fewest->next;
    return fewest ? fewest->future : NULL;
}
