#include "audit/busy_buffers.h"

#include "base/list.h"
#include "mpi_model/packing.h"

#include <stdlib.h>

typedef mv_busy_buffer busy;

busy mv_busy_describe(const mv_data *data) {
    MPI_Aint low, high;
    mv_data_span(data, &low, &high);
    return (busy){
        .data = *data,
        .span = {.low = (uintptr_t)mv_offset(data->address, low), .high = (uintptr_t)mv_offset(data->address, high)}};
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
    const mv_byte_ranges *in_a = mv_busy_runs(a), *in_b = mv_busy_runs(b);
    for (int i = 0, k = 0; i < in_a->count && k < in_b->count;
         ++*(in_a->items[i].high <= in_b->items[k].high ? &i : &k))
        if (meet(in_a->items[i], in_b->items[k]))
            return true;
    return false;
}

static busy *buffer_of(mv_interval *span) {
    return span ? MV_CONTAINER(span, busy, span) : NULL;
}

static mv_interval *span_of(busy *buffer) {
    return buffer ? &buffer->span : NULL;
}

static bool overlaps_another(mv_interval *span, void *context) {
    busy *other = buffer_of(span), *buffer = context;
    bool is_sibling =
        buffer->request && other->request == buffer->request; /* those are checked as the buffers of one call */
    return !is_sibling && overlap(other, buffer);
}

busy *mv_busy_find_overlap(busy *tree, busy *buffer) {
    return buffer_of(mv_intervals_find(span_of(tree), buffer->span.low, buffer->span.high, overlaps_another, buffer));
}

busy *mv_busy_find_conflict(busy *const trees[2], busy *buffer) {
    busy *found = mv_busy_find_overlap(trees[true], buffer);
    return found || !buffer->written ? found : mv_busy_find_overlap(trees[false], buffer);
}

busy *mv_busy_insert(busy *tree, busy *buffer) {
    return buffer_of(mv_intervals_insert(span_of(tree), &buffer->span));
}

busy *mv_busy_remove(busy *tree, const busy *buffer) {
    return buffer_of(mv_intervals_remove(span_of(tree), &buffer->span));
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

static bool is_present_in(mv_interval *span, void *range) {
    return !buffer_of(span)->is_gone && covers_any_of(buffer_of(span), *(mv_byte_range *)range);
}

busy *mv_busy_find_within(busy *tree, mv_byte_range range) {
    return buffer_of(mv_intervals_find(span_of(tree), range.low, range.high, is_present_in, &range));
}

typedef struct plain_access {
    mv_byte_range bytes;
    const void *site;
} plain_access;

static bool is_newly_accessed(mv_interval *span, void *context) {
    const plain_access *access = context;
    return buffer_of(span)->raced_at != access->site && covers_any_of(buffer_of(span), access->bytes);
}

static busy *find_accessed(busy *tree, mv_byte_range access, const void *site) {
    return buffer_of(
        mv_intervals_find(span_of(tree), access.low, access.high, is_newly_accessed, &(plain_access){access, site}));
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
