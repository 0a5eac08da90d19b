#include "checker/state.h"

#include "base/alloc.h"

#include <sys/mman.h>

mv_search_state *mv_search;

static void *share(size_t bytes) {
    void *shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shared == MAP_FAILED)
        mv_die("no room for the state of the search");
    return shared;
}

void mv_search_create(void) {
    mv_search = share(sizeof *mv_search);
    mv_search->at = share(mv_position_bytes(&(mv_position){.depth = MV_MOST_NODES}));
}

bool mv_is_news(mv_told *told, uint64_t key) {
    uint64_t *slots = &told->keys[key % (MV_COUNT_OF(told->keys) - 1)];
    if (slots[0] == key || slots[1] == key)
        return false;
    slots[1] = slots[0];
    slots[0] = key;
    return true;
}

bool mv_search_has_noted(uint64_t identity) {
    for (int i = 0; i < mv_search->unit.seen.count; i++)
        if (mv_search->unit.seen.keys[i] == identity)
            return true;
    return false;
}

bool mv_search_note_finding(uint64_t identity) {
    mv_seen *seen = &mv_search->unit.seen;
    if (mv_search_has_noted(identity))
        return false;
    if (seen->count < MV_MOST_FINDINGS)
        seen->keys[seen->count++] = identity;
    return true;
}
