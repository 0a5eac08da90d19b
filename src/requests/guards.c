#include "requests/guards.h"

#include "base/hash.h"
#include "mpi_model/finding.h"
#include "mpi_model/packing.h"
#include "requests/races.h"

#include <stdlib.h>

typedef struct run {
    uintptr_t low, high;
} run;

typedef MV_ARRAY(run) run_list;

/* A node of a treap that is ordered by address, and knows how high each subtree reaches. A rank has one of these for
 * what is read and one for what is written, since any number of sends may share a buffer. */
typedef struct mv_busy_buffer {
    mv_request *request;
    mv_data data;
    bool written;
    bool is_compared;     /* are its contents, at the end? */
    const void *raced_at; /* the latest access that was reported */
    uint64_t contents, serial;
    run span;
    uintptr_t reach;
    run_list runs; /* apart and in ascending order, once needed */
    struct mv_busy_buffer *children[2], *next_of_request;
} busy;

bool (*mv_memory_may_alias)(uintptr_t low, uintptr_t high);

static void hash_run(void *hash, char *start, size_t length) {
    *(uint64_t *)hash = mv_hash_bytes(*(uint64_t *)hash, start, length);
}

static uint64_t contents_of(const mv_data *data) {
    uint64_t hash = 0;
    mv_each_run(data, mv_data_bytes(data), hash_run, &hash);
    return hash;
}

static busy describe(const mv_data *data) {
    MPI_Aint low, high;
    mv_data_span(data, &low, &high);
    return (busy){.data = *data,
                  .span = {(uintptr_t)mv_offset(data->address, low), (uintptr_t)mv_offset(data->address, high)}};
}

static void add_run(void *list, char *start, size_t length) {
    MV_PUSH(*(run_list *)list, (run){(uintptr_t)start, (uintptr_t)start + length});
}

static int by_address(const void *a, const void *b) {
    return (((const run *)a)->low > ((const run *)b)->low) - (((const run *)a)->low < ((const run *)b)->low);
}

/* The runs of a send may overlap each other. */
static void sort_and_join(run_list *runs) {
    qsort(runs->items, (size_t)runs->count, sizeof(run), by_address);
    run *last = runs->items;
    for (const run *next = last + 1; next < runs->items + runs->count; next++) {
        if (next->low <= last->high)
            last->high = MV_MAX(last->high, next->high);
        else
            *++last = *next;
    }
    runs->count = (int)(last - runs->items) + 1;
}

static const run_list *runs_of(busy *buffer) {
    if (!buffer->runs.items) {
        mv_each_run(&buffer->data, mv_data_bytes(&buffer->data), add_run, &buffer->runs);
        if (buffer->runs.count > 1)
            sort_and_join(&buffer->runs);
    }
    return &buffer->runs;
}

static bool meet(run a, run b) {
    return a.low < b.high && b.low < a.high;
}

static bool overlap(busy *a, busy *b) {
    if (!meet(a->span, b->span))
        return false;
    const run_list *in_a = runs_of(a), *in_b = runs_of(b);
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

/* Reads may share memory with each other, and writes with nothing. */
static busy *find_conflict(busy *const trees[2], busy *buffer) {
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

static busy *insert(busy *tree, busy *buffer) {
    if (!tree)
        return updated(buffer);
    int side = side_for(tree, buffer);
    busy *child = tree->children[side] = insert(tree->children[side], buffer);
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

static busy *without(busy *tree, const busy *buffer) {
    if (tree == buffer)
        return merge(tree->children[0], tree->children[1]);
    int side = side_for(tree, buffer);
    tree->children[side] = without(tree->children[side], buffer);
    return updated(tree);
}

static const char *role_of(const busy *buffer) {
    return buffer->written ? "receive" : "send";
}

static void report_overlap(const busy *buffer, const busy *pending) {
    int rank = buffer->request->rank->id;
    mv_finding *finding =
        mv_finding_new(MV_BUFFER_RACE, "on rank %d a %s buffer overlaps that of a %s that is still in flight", rank,
                       role_of(buffer), role_of(pending));
    mv_finding_at(finding, rank, "uses the memory in", &buffer->request->object.origin);
    mv_finding_at(finding, rank, "has not completed its", &pending->request->object.origin);
    mv_finding_help(finding, "complete the earlier request first, or give the two separate buffers");
    mv_finding_report(finding);
}

/* Such memory changes by writes to other addresses. */
static bool may_alias(busy *buffer) {
    if (!mv_memory_may_alias || !mv_memory_may_alias(buffer->span.low, buffer->span.high))
        return false;
    const run_list *runs = runs_of(buffer);
    for (int i = 0; i < runs->count; i++)
        if (mv_memory_may_alias(runs->items[i].low, runs->items[i].high))
            return true;
    return false;
}

void mv_guard(mv_request *request, const mv_data *data, bool written) {
    busy **trees = request->rank->busy_buffers;
    bool outlasts_call = request->form != MV_BLOCKING || (written && request->rank->exposed.count > 0);
    if (!written)
        mv_access_locally(&request->object.origin, data, false);
    if (!mv_world.setup.audit || mv_data_bytes(data) == 0 || (!outlasts_call && !trees[false] && !trees[true]))
        return;
    busy buffer = describe(data);
    buffer.request = request;
    buffer.written = written;
    const busy *pending = find_conflict(trees, &buffer);
    if (pending)
        report_overlap(&buffer, pending);
    if (!outlasts_call) {
        mv_free(buffer.runs.items);
        return;
    }
    buffer.is_compared = request->form != MV_BLOCKING && !may_alias(&buffer);
    buffer.contents = buffer.is_compared ? contents_of(data) : 0;
    buffer.serial = request->rank->guards_made++;
    buffer.next_of_request = request->guards;
    request->guards = mv_copy(&buffer, sizeof buffer);
    trees[written] = insert(trees[written], request->guards);
}

static void note_owner(mv_finding *finding) {
    mv_finding_note(finding,
                    "the buffer belongs to MPI until a wait, or a test that sets its flag, completes the request");
}

static void use_at_once(const mv_call *call, const mv_data *data, bool written) {
    if (mv_data_bytes(data) == 0)
        return;
    mv_access_locally(&call->origin, data, written);
    busy buffer = describe(data);
    buffer.written = written;
    busy *pending = find_conflict(call->rank->busy_buffers, &buffer);
    mv_free(buffer.runs.items);
    if (!pending)
        return;
    pending->is_compared &= !written;
    int rank = call->rank->id;
    mv_finding *finding = mv_finding_new(MV_BUFFER_RACE, "rank %d %s a %s buffer while it is in flight", rank,
                                         written ? "writes to" : "reads from", role_of(pending));
    mv_finding_at(finding, rank, "uses the memory in", &call->origin);
    mv_finding_at(finding, rank, "has handed the buffer over in", &pending->request->object.origin);
    note_owner(finding);
    mv_finding_report(finding);
}

/* A callback within an MPI call works for the library. */
void mv_guard_copy(const mv_call *call, const mv_data *from, const mv_data *to) {
    if (!mv_world.setup.audit || call->outer)
        return;
    use_at_once(call, from, false);
    use_at_once(call, to, true);
}

static void report_change(const busy *buffer, const mv_call *call) {
    int rank = call->rank->id;
    mv_finding *finding =
        mv_finding_new(MV_BUFFER_RACE, "rank %d changes a %s buffer while it is in flight", rank, role_of(buffer));
    mv_finding_at(finding, rank, "hands the buffer over in", &buffer->request->object.origin);
    mv_finding_at(finding, rank, "has changed it before", &call->origin);
    note_owner(finding);
    mv_finding_report(finding);
}

void mv_guards_lift(mv_request *request, const mv_call *call) {
    while (request->guards) {
        busy *buffer = request->guards, **tree = &request->rank->busy_buffers[buffer->written];
        request->guards = buffer->next_of_request;
        *tree = without(*tree, buffer);
        if (call && buffer->written && !request->operation->cancelled)
            mv_access_locally(&request->object.origin, &buffer->data, true);
        if (call && buffer->is_compared && contents_of(&buffer->data) != buffer->contents)
            report_change(buffer, call);
        mv_free(buffer->runs.items);
        mv_free(buffer);
    }
}

static bool covers_any_of(busy *buffer, run access) {
    const run_list *runs = runs_of(buffer);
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

/* A loop is reported once. */
static busy *find_accessed(busy *tree, run access, const void *site) {
    for (; tree && tree->reach > access.low; tree = tree->children[1]) {
        busy *found = tree->children[0] ? find_accessed(tree->children[0], access, site) : NULL;
        if (found || tree->span.low >= access.high)
            return found;
        if (tree->span.high > access.low && tree->raced_at != site && covers_any_of(tree, access))
            return tree;
    }
    return NULL;
}

mv_finding *mv_guards_race_with(const void *site, const void *start, size_t bytes, bool writes) {
    run access = {(uintptr_t)start, (uintptr_t)start + bytes};
    busy *buffer = find_accessed(mv_self->busy_buffers[true], access, site);
    if (!buffer && writes)
        buffer = find_accessed(mv_self->busy_buffers[false], access, site);
    if (!buffer)
        return NULL;
    buffer->raced_at = site;
    buffer->is_compared &= !writes;
    mv_finding *finding = mv_finding_new(MV_BUFFER_RACE, "rank %d %s a %s buffer while it is in flight", mv_self->id,
                                         writes ? "stores to" : "loads from", role_of(buffer));
    mv_finding_at(finding, mv_self->id, writes ? "stores to it" : "loads from it", &(mv_origin){.site = site});
    mv_finding_at(finding, mv_self->id, "has handed the buffer over in", &buffer->request->object.origin);
    note_owner(finding);
    return finding;
}

/* Each in turn is held against those before it. */
static bool any_overlap(busy *buffers, int count) {
    busy *trees[2] = {NULL, NULL};
    for (busy *buffer = buffers; buffer < buffers + count; buffer++) {
        if (find_conflict(trees, buffer))
            return true;
        trees[buffer->written] = insert(trees[buffer->written], buffer);
    }
    return false;
}

void mv_guard_apart(const mv_call *call, const mv_use *uses, int count) {
    if (!mv_world.setup.audit || count < 2)
        return;
    busy *buffers = MV_NEW_ARRAY(busy, count);
    int filled = 0;
    for (const mv_use *use = uses; use < uses + count; use++) {
        if (mv_data_bytes(use->data) == 0)
            continue;
        buffers[filled] = describe(use->data);
        buffers[filled].written = use->written;
        buffers[filled].serial = (uint64_t)filled;
        filled++;
    }
    if (any_overlap(buffers, filled)) {
        mv_finding *finding = mv_finding_new(
            MV_BUFFER_RACE, "on rank %d a receive buffer overlaps another buffer of the same call", call->rank->id);
        mv_finding_at(finding, call->rank->id, "calls", &call->origin);
        mv_finding_help(finding, "keep them apart, or use MPI_IN_PLACE or MPI_Sendrecv_replace");
        mv_finding_report(finding);
    }
    for (int i = 0; i < filled; i++)
        mv_free(buffers[i].runs.items);
    mv_free(buffers);
}
