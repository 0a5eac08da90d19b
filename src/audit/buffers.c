#include "audit/buffers.h"

#include "audit/busy_buffers.h"
#include "audit/races.h"
#include "base/hash.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"

typedef mv_busy_buffer busy;

bool (*mv_memory_may_alias)(uintptr_t low, uintptr_t high);

static void hash_run(void *hash, char *start, size_t length) {
    *(uint64_t *)hash = mv_hash_bytes(*(uint64_t *)hash, start, length);
}

static uint64_t contents_of(const mv_data *data) {
    uint64_t hash = 0;
    mv_each_run(data, mv_data_bytes(data), hash_run, &hash);
    return hash;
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
    const mv_byte_ranges *runs = mv_busy_runs(buffer);
    for (int i = 0; i < runs->count; i++)
        if (mv_memory_may_alias(runs->items[i].low, runs->items[i].high))
            return true;
    return false;
}

static void audit_target(const mv_rank *rank, const mv_origin *origin, const mv_data *data) {
    if (!mv_data_overlaps_itself(data))
        return;
    mv_finding *finding = mv_finding_new(MV_BUFFER_RACE, "on rank %d a receive buffer overlaps itself", rank->id);
    mv_finding_at(finding, rank->id, "calls", origin);
    mv_finding_note(finding, "with this count the datatype names some bytes twice, which MPI allows only in a send");
    mv_finding_report(finding);
}

static void guard(mv_request *request, const mv_data *data, bool written) {
    busy **trees = request->rank->busy_buffers;
    bool outlasts_call = request->form != MV_BLOCKING || (written && request->rank->exposed.count > 0);
    if (!written)
        mv_access_locally(&request->object.origin, data, false);
    else
        audit_target(request->rank, &request->object.origin, data);
    if (mv_data_bytes(data) == 0 || (!outlasts_call && !trees[false] && !trees[true]))
        return;
    busy buffer = mv_busy_describe(data);
    buffer.request = request;
    buffer.written = written;
    const busy *pending = mv_busy_find_conflict(trees, &buffer);
    if (pending)
        report_overlap(&buffer, pending);
    if (!outlasts_call) {
        mv_free(buffer.runs.items);
        return;
    }
    buffer.is_compared = request->form != MV_BLOCKING && !may_alias(&buffer);
    buffer.contents = buffer.is_compared ? contents_of(data) : 0;
    buffer.span.serial = request->rank->guards_made++;
    buffer.next_of_request = request->guards;
    request->guards = mv_copy(&buffer, sizeof buffer);
    trees[written] = mv_busy_insert(trees[written], request->guards);
}

static void note_owner(mv_finding *finding) {
    mv_finding_note(finding,
                    "the buffer belongs to MPI until a wait, or a test that sets its flag, completes the request");
}

static void use_at_once(const mv_call *call, const mv_data *data, bool written) {
    if (mv_data_bytes(data) == 0)
        return;
    mv_access_locally(&call->origin, data, written);
    busy buffer = mv_busy_describe(data);
    buffer.written = written;
    busy *pending = mv_busy_find_conflict(call->rank->busy_buffers, &buffer);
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
static void check_copy(const mv_call *call, const mv_data *from, const mv_data *to) {
    if (call->outer)
        return;
    use_at_once(call, from, false);
    use_at_once(call, to, true);
    audit_target(call->rank, &call->origin, to);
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

static void lift_guards(mv_request *request, const mv_call *call) {
    while (request->guards) {
        busy *buffer = request->guards, **tree = &request->rank->busy_buffers[buffer->written];
        request->guards = buffer->next_of_request;
        *tree = mv_busy_remove(*tree, buffer);
        if (call && buffer->written && !request->operation->cancelled)
            mv_access_locally(&request->object.origin, &buffer->data, true);
        if (call && buffer->is_compared && contents_of(&buffer->data) != buffer->contents)
            report_change(buffer, call);
        mv_free(buffer->runs.items);
        mv_free(buffer);
    }
}

mv_finding *mv_guards_race_with(const void *site, const void *start, size_t bytes, bool writes) {
    mv_byte_range access = {(uintptr_t)start, (uintptr_t)start + bytes};
    busy *buffer = mv_busy_find_accessed(mv_self->busy_buffers, access, writes, site);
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
        if (mv_busy_find_conflict(trees, buffer))
            return true;
        trees[buffer->written] = mv_busy_insert(trees[buffer->written], buffer);
    }
    return false;
}

static void check_apart(const mv_call *call, const mv_buffer_use *uses, int count) {
    if (count < 2)
        return;
    busy *buffers = MV_NEW_ARRAY(busy, count);
    int filled = 0;
    for (const mv_buffer_use *use = uses; use < uses + count; use++) {
        if (mv_data_bytes(use->data) == 0)
            continue;
        buffers[filled] = mv_busy_describe(use->data);
        buffers[filled].written = use->written;
        buffers[filled].span.serial = (uint64_t)filled;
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

const mv_observer mv_buffer_rule = {
    .buffers_given = check_apart,
    .buffer_taken = guard,
    .buffers_returned = lift_guards,
    .copying = check_copy,
};
