#include "checker/path.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <sys/mman.h>

mv_search_state *mv_search;

static struct {
    mv_walk walk;
    int position;
    bool diverged;
} current;

void mv_path_create(uint64_t seed) {
    mv_search =
        mmap(NULL, sizeof *mv_search, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mv_search == MAP_FAILED)
        mv_die("no room for the state of the search");
    mv_search->random = seed;
}

void mv_path_begin(mv_walk walk) {
    current.walk = walk;
    current.position = 0;
    current.diverged = false;
}

mv_walk mv_path_walk(void) {
    return current.walk;
}

int mv_path_draw(int count) {
    mv_search->random += 0x9e3779b97f4a7c15U;
    return (int)(mv_hash_word(0, mv_search->random) % (uint64_t)count);
}

int mv_path_choose(int alternatives, uint64_t signature, int *node) {
    *node = -1;
    if (current.walk != MV_IN_ORDER || current.diverged)
        return current.walk == MV_AT_RANDOM ? mv_path_draw(alternatives) : 0;
    if (current.position == MV_MOST_NODES)
        mv_die("an execution has more than %d choices", MV_MOST_NODES);
    mv_node *here = &mv_search->nodes[current.position];
    if (current.position == mv_search->depth) {
        *here = (mv_node){.signature = (uint32_t)signature, .alternatives = alternatives};
        mv_search->depth++;
    }
    current.diverged = here->signature != (uint32_t)signature || here->alternatives != alternatives;
    if (current.diverged)
        return 0;
    *node = current.position++;
    return here->taken == here->alternatives ? MV_LATE : here->taken;
}

bool mv_path_diverged(bool at_end) {
    return current.diverged || (at_end && current.walk == MV_IN_ORDER && current.position < mv_search->depth);
}

bool mv_path_advance(void) {
    for (; mv_search->depth > 0; mv_search->depth--) {
        mv_node *last = &mv_search->nodes[mv_search->depth - 1];
        if (++last->taken < last->alternatives + last->has_late)
            return true;
    }
    return false;
}

double mv_path_fraction(void) {
    double before = 0, width = 1;
    for (const mv_node *node = mv_search->nodes; node < mv_search->nodes + mv_search->depth && width > 1e-200; node++) {
        width /= node->alternatives + node->has_late;
        before += node->taken * width;
    }
    return before + width;
}

bool mv_path_note_finding(uint64_t identity) {
    for (int i = 0; i < mv_search->finding_count; i++)
        if (mv_search->findings[i] == identity)
            return false;
    if (mv_search->finding_count < MV_MOST_FINDINGS)
        mv_search->findings[mv_search->finding_count++] = identity;
    return true;
}
