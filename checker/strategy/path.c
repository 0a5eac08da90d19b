#include "checker/strategy/path.h"

#include "base/alloc.h"
#include "base/hash.h"

#include <sys/mman.h>

mv_search_state *mv_search;

static struct progress {
    mv_walk walk;
    int position;
    int first_new; /* node */
    bool diverged, recalls, has_left_path;
    uint64_t random;
} current;

static void *share(size_t bytes) {
    void *shared = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shared == MAP_FAILED)
        mv_die("no room for the state of the search");
    return shared;
}

void mv_path_create(int ranks, int most_victims) {
    mv_search = share(sizeof *mv_search);
    mv_search->at =
        share(mv_position_bytes(&(mv_position){.ranks = ranks, .most_victims = most_victims, .depth = MV_MOST_NODES}));
    *mv_search->at = (mv_position){.ranks = ranks, .most_victims = most_victims};
    mv_search->nodes = mv_position_nodes(mv_search->at);
}

void mv_path_begin(mv_walk walk) {
    current = (struct progress){.walk = walk, .first_new = mv_search->at->depth};
}

void mv_path_begin_at_random(uint64_t seed) {
    current = (struct progress){.walk = MV_AT_RANDOM, .random = seed};
}

void mv_path_begin_recalling(int node) {
    current = (struct progress){.walk = MV_IN_ORDER, .first_new = node, .recalls = true};
}

bool mv_path_is_recalling(void) {
    return current.recalls;
}

bool mv_path_is_first_at(int node) {
    return node >= current.first_new;
}

mv_walk mv_path_walk(void) {
    return current.walk;
}

int mv_path_draw(int count) {
    current.random += 0x9e3779b97f4a7c15U;
    return (int)(mv_hash_word(0, current.random) % (uint64_t)count);
}

int mv_path_choose(int alternatives, uint64_t signature, int *node) {
    *node = -1;
    if (current.walk != MV_IN_ORDER || current.diverged || current.has_left_path)
        return current.walk == MV_AT_RANDOM ? mv_path_draw(alternatives) : 0;
    if (current.position == MV_MOST_NODES)
        mv_die("an execution has more than %d choices", MV_MOST_NODES);
    mv_node *here = &mv_search->nodes[current.position];
    if (current.position == mv_search->at->depth) {
        *here = (mv_node){.signature = (uint32_t)signature, .alternatives = alternatives};
        mv_search->at->depth++;
    }
    current.diverged = here->signature != (uint32_t)signature || here->alternatives != alternatives;
    if (current.diverged)
        return 0;
    *node = current.position++;
    if (current.recalls && mv_path_is_first_at(*node)) {
        current.has_left_path = here->taken > 0 || current.position == mv_search->at->depth;
        return 0;
    }
    return here->taken == here->alternatives ? MV_BACKTRACK : here->taken;
}

bool mv_path_branch_rarely(uint64_t signature, int *node) {
    bool is_backtrack = mv_path_choose(1, signature, node) == MV_BACKTRACK;
    if (*node >= 0)
        mv_search->nodes[*node].is_rare = true;
    return is_backtrack;
}

bool mv_path_diverged(bool at_end) {
    return current.diverged || (at_end && current.walk == MV_IN_ORDER && current.position < mv_search->at->depth);
}

/* The branches of a node are taken to be of one size; but a rare one is only as large as each of those below it. */
double mv_path_fraction(void) {
    double done = 1;
    int rare_below = 0;
    for (int depth = mv_search->at->depth - 1; depth >= 0; depth--) {
        mv_node *node = &mv_search->nodes[depth];
        if (!node->is_rare || !node->has_backtrack) {
            done = (node->taken + done) / (node->alternatives + node->has_backtrack);
            continue;
        }
        node->rare_below = MV_MAX(node->rare_below, rare_below);
        rare_below = node->rare_below + 1;
        done = (node->taken ? rare_below + done : rare_below * done) / (rare_below + 1);
    }
    return MV_MAX(done, 1e-200);
}

bool mv_path_note_finding(uint64_t identity) {
    mv_seen *seen = &mv_search->unit.seen;
    for (int i = 0; i < seen->count; i++)
        if (seen->keys[i] == identity)
            return false;
    if (seen->count < MV_MOST_FINDINGS)
        seen->keys[seen->count++] = identity;
    return true;
}
