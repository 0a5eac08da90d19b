/* A tree is a treap that is ordered by address, and knows how high each subtree reaches. */
#include "requests/busy_buffers.h"

#include "base/hash.h"
#include "mpi_model/packing.h"

#include <stdlib.h>

typedef mv_busy_buffer busy;

busy mv_busy_describe(const mv_data *data) {
    MPI_Aint low, high;
    mv_data_span(data, &low, &high);
    return (busy){.data = *data,
                  .span = {(uintptr_t)mv_offset(data->address, low), (uintptr_t)mv_offset(data->address, high)}};
}

static void add_run(void *list, char *start, size_t length) {
    MV_PUSH(*(mv_byte_ranges *)list, (mv_byte_range){(uintptr_t)start, (uintptr_t)start + length});
}

static int by_address(const void *a, const void *b) {
    return (((const mv_byte_range *)a)->low > ((const mv_byte_range *)b)->low) -
           (((const mv_byte_range *)a)->low < ((const mv_byte_range *)b)->low);
}

/* The runs of a send may overlap each other. */
static void sort_and_join(mv_byte_ranges *runs) {
    qsort(runs->items, (size_t)runs->count, sizeof(mv_byte_range), by_address);
    mv_byte_range *last = runs->items;
    for (const mv_byte_range *next = last + 1; next < runs->items + runs->count; next++) {
        if (next->low <= last->high)
            last->high = MV_MAX(last->high, next->high);
        else
            *++last = *next;
    }
    runs->count = (int)(last - runs->items) + 1;
}

const mv_byte_ranges *mv_busy_runs(busy *buffer) {
    if (!buffer->runs.items) {
        mv_each_run(&buffer->data, mv_data_bytes(&buffer->data), add_run, &buffer->runs);
        if (buffer->runs.count > 1)
            sort_and_join(&buffer->runs);
    }
    return &buffer->runs;
}

static bool meet(mv_byte_range a, mv_byte_range b) {
    return a.low < b.high && b.low < a.high;
}

static bool overlap(busy *a, busy *b) {
    if (!meet(a->span, b->span))
        return false;
    const mv_byte_ranges *in_a = mv_busy_runs(a), *in_b = mv_busy_runs(b);
    for (int i = 0, k = 0; i < in_a->count && k < in_b->count;
         ++*(in_a->items[i].high <= in_b->items[k].high ? &i : &k))
        if (meet(in_a->items[i], in_b->items[k]))
            return true;
    return false;
}

static busy *find_overlap(busy *tree, busy *buffer) {
    if (!tree || tree->reach <= buffer->span.low)
        return NULL;
    busy *found = find_overlap(tree->children[0], buffer);
    if (found || tree->span.low >= buffer->span.high)
        return found;
    bool is_sibling = buffer->request && tree->request == buffer->request; /* those are mv_guard_apart's */
    return !is_sibling && overlap(tree, buffer) ? tree : find_overlap(tree->children[1], buffer);
}

busy *mv_busy_find_conflict(busy *const trees[2], busy *buffer) {
    busy *found = find_overlap(trees[true], buffer);
    return found || !buffer->written ? found : find_overlap(trees[false], buffer);
}

static busy *updated(busy *node) {
    node->reach = node->span.high;
    for (int side = 0; side < 2; side++)
        if (node->children[side])
            node->reach = MV_MAX(node->reach, node->children[side]->reach);
    return node;
}

static int side_for(const busy *node, const busy *buffer) {
    return buffer->span.low != node->span.low ? buffer->span.low > node->span.low : buffer->serial > node->serial;
}

busy *mv_busy_insert(busy *tree, busy *buffer) {
    if (!tree)
        return updated(buffer);
    int side = side_for(tree, buffer);
    busy *child = tree->children[side] = mv_busy_insert(tree->children[side], buffer);
    if (mv_hash_word(0, child->serial) <= mv_hash_word(0, tree->serial))
        return updated(tree);
    tree->children[side] = child->children[!side];
    child->children[!side] = updated(tree);
    return updated(child);
}

static busy *merge(busy *low, busy *high) {
    if (!low || !high)
        return low ? low : high;
    if (mv_hash_word(0, low->serial) > mv_hash_word(0, high->serial)) {
        low->children[1] = merge(low->children[1], high);
        return updated(low);
    }
    high->children[0] = merge(low, high->children[0]);
    return updated(high);
}

busy *mv_busy_remove(busy *tree, const busy *buffer) {
    if (tree == buffer)
        return merge(tree->children[0], tree->children[1]);
    int side = side_for(tree, buffer);
    tree->children[side] = mv_busy_remove(tree->children[side], buffer);
    return updated(tree);
}

static bool covers_any_of(busy *buffer, mv_byte_range access) {
    const mv_byte_ranges *runs = mv_busy_runs(buffer);
    int first = 0;
    for (int end = runs->count; first < end;) {
        int middle = first + (end - first) / 2;
        if (runs->items[middle].high <= access.low)
            first = middle + 1;
        else
            end = middle;
    }
    return first < runs->count && meet(runs->items[first], access);
}

static busy *find_accessed(busy *tree, mv_byte_range access, const void *site) {
    for (; tree && tree->reach > access.low; tree = tree->children[1]) {
        busy *found = tree->children[0] ? find_accessed(tree->children[0], access, site) : NULL;
        if (found || tree->span.low >= access.high)
            return found;
        if (tree->span.high > access.low && tree->raced_at != site && covers_any_of(tree, access))
            return tree;
    }
    return NULL;
}

busy *mv_busy_find_accessed(busy *const trees[2], mv_byte_range access, bool writes, const void *site) {
    busy *found = find_accessed(trees[true], access, site);
    return found || !writes ? found : find_accessed(trees[false], access, site);
}

typedef struct ascent {
    uintptr_t end;
    bool is_broken;
} ascent;

static void ascend(void *state, char *start, size_t length) {
    ascent *walk = state;
    walk->is_broken |= (uintptr_t)start < walk->end;
    walk->end = (uintptr_t)start + length;
}

/* Most datatypes go through memory in order, and need no sorting. */
bool mv_data_overlaps_itself(const mv_data *data) {
    ascent walk = {0};
    mv_each_run(data, mv_data_bytes(data), ascend, &walk);
    if (!walk.is_broken)
        return false;
    mv_busy_buffer buffer = mv_busy_describe(data);
    const mv_byte_ranges *runs = mv_busy_runs(&buffer);
    MPI_Count covered = 0;
    for (int i = 0; i < runs->count; i++)
        covered += (MPI_Count)(runs->items[i].high - runs->items[i].low);
    mv_free(buffer.runs.items);
    return covered < mv_data_bytes(data);
}
