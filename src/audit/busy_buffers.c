#include "audit/busy_buffers.h"

#include "base/hash.h"
#include "base/list.h"
#include "mpi_model/packing.h"

#include <stdlib.h>

/* A search that meets so many spans in vain has the tree's runs indexed. Fewer are quicker to compare one by one. */
enum { CROWD = 64 };

typedef mv_busy_buffer busy;

/* A buffer keeps these behind its runs, in the same block. */
typedef struct indexed_run {
    mv_interval bytes;
    busy *buffer;
} indexed_run;

typedef struct search {
    bool (*counts)(const busy *buffer, const void *context);
    const void *context;
    busy *whole; /* what it is for: a buffer, or else the range */
    mv_byte_range range;
    int misses;
} search;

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

static indexed_run *indexed_runs_of(const busy *buffer) {
    return (indexed_run *)(buffer->runs.items + buffer->runs.count);
}

static bool add_to_index(mv_interval *span, void *index) {
    busy *buffer = buffer_of(span);
    int count = mv_busy_runs(buffer)->count;
    buffer->runs.items = mv_grow(buffer->runs.items, (size_t)count * (sizeof(mv_byte_range) + sizeof(indexed_run)));
    for (int i = 0; i < count; i++) {
        mv_byte_range run = buffer->runs.items[i];
        indexed_runs_of(buffer)[i] =
            (indexed_run){{run.low, run.high, .serial = mv_hash_word(span->serial, run.low)}, buffer};
        *(mv_interval **)index = mv_intervals_insert(*(mv_interval **)index, &indexed_runs_of(buffer)[i].bytes);
    }
    return false;
}

static busy *with_index(mv_interval *root, mv_interval *index) {
    if (root)
        buffer_of(root)->all_runs = index;
    return buffer_of(root);
}

busy *mv_busy_insert(busy *tree, busy *buffer) {
    mv_interval *index = tree ? tree->all_runs : NULL;
    if (index)
        add_to_index(&buffer->span, &index);
    return with_index(mv_intervals_insert(span_of(tree), &buffer->span), index);
}

busy *mv_busy_remove(busy *tree, const busy *buffer) {
    mv_interval *index = tree->all_runs;
    for (int i = 0; index && i < buffer->runs.count; i++)
        index = mv_intervals_remove(index, &indexed_runs_of(buffer)[i].bytes);
    return with_index(mv_intervals_remove(span_of(tree), &buffer->span), index);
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

static bool span_ends_search(mv_interval *span, void *context) {
    search *self = context;
    busy *buffer = buffer_of(span);
    if (!self->counts(buffer, self->context))
        return false;
    return (self->whole ? overlap(buffer, self->whole) : covers_any_of(buffer, self->range)) || ++self->misses == CROWD;
}

static bool run_ends_search(mv_interval *run, void *context) {
    const search *self = context;
    return self->counts(MV_CONTAINER(run, indexed_run, bytes)->buffer, self->context);
}

static busy *find(busy *tree, search self) {
    if (!tree)
        return NULL;
    if (!tree->all_runs) {
        mv_interval *span = mv_intervals_find(&tree->span, self.range.low, self.range.high, span_ends_search, &self);
        if (self.misses < CROWD)
            return buffer_of(span);
        mv_intervals_find(&tree->span, 0, UINTPTR_MAX, add_to_index, &tree->all_runs);
    }
    const mv_byte_ranges *sought = self.whole ? mv_busy_runs(self.whole) : &(mv_byte_ranges){&self.range, .count = 1};
    mv_interval *run = NULL;
    for (int i = 0; !run && i < sought->count; i++)
        run = mv_intervals_find(tree->all_runs, sought->items[i].low, sought->items[i].high, run_ends_search, &self);
    return run ? MV_CONTAINER(run, indexed_run, bytes)->buffer : NULL;
}

/* The buffers of one request are checked as those of one call. */
static bool is_of_another(const busy *buffer, const void *request) {
    return !request || buffer->request != request;
}

busy *mv_busy_find_overlap(busy *tree, busy *buffer) {
    return find(tree, (search){is_of_another, buffer->request, buffer, .range = {buffer->span.low, buffer->span.high}});
}

busy *mv_busy_find_conflict(busy *const trees[2], busy *buffer) {
    busy *found = mv_busy_find_overlap(trees[true], buffer);
    return found || !buffer->written ? found : mv_busy_find_overlap(trees[false], buffer);
}

static bool is_present(const busy *buffer, const void *nothing) {
    (void)nothing;
    return !buffer->is_gone;
}

busy *mv_busy_find_within(busy *tree, mv_byte_range range) {
    return find(tree, (search){is_present, .range = range});
}

static bool is_new_to(const busy *buffer, const void *site) {
    return buffer->raced_at != site;
}

busy *mv_busy_find_accessed(busy *const trees[2], mv_byte_range access, bool writes, const void *site) {
    search sought = {is_new_to, site, .range = access};
    busy *found = find(trees[true], sought);
    return found || !writes ? found : find(trees[false], sought);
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
