#include "runtime/growth.h"

#include "base/text.h"
#include "host/footprint.h"
#include "host/heaps.h"
#include "mpi_model/message.h"

/* Rough sizes, to tell which pile is the largest. */
enum { BYTES_OF_A_MESSAGE = 600, BYTES_OF_A_HANDLE = 300, MOST_SITES = 1024 };

typedef struct pile {
    const mv_rank *rank;
    const mv_origin *origin;
    mv_kind kind;
    size_t count, bytes, bytes_of_all;
} pile;

const char *mv_format_bytes(size_t bytes) {
    size_t tenths = (bytes >> 20) * 10 >> 10;
    return tenths >= 10  ? mv_format("%zu.%zu GiB", tenths / 10, tenths % 10)
           : bytes >> 20 ? mv_format("%zu MiB", bytes >> 20)
                         : mv_format("%zu bytes", bytes);
}

static pile most_messages(void) {
    pile most = {0};
    size_t of_all = 0;
    for (const mv_rank *rank = mv_world.ranks; rank < mv_world.ranks + mv_world.setup.size; rank++) {
        size_t bytes = rank->sent.bytes + rank->sent.count * BYTES_OF_A_MESSAGE;
        of_all += bytes;
        if (bytes > most.bytes)
            most = (pile){rank, rank->sent.sample ? &rank->sent.sample->origin : NULL, 0, rank->sent.count, bytes, 0};
    }
    most.bytes_of_all = of_all;
    return most;
}

/* Those of one call site, on the rank that has the most. */
static pile most_handles(void) {
    pile most = {.rank = mv_world.ranks};
    mv_map counts = {0};
    for (const mv_rank *rank = mv_world.ranks; rank < mv_world.ranks + mv_world.setup.size; rank++) {
        most.bytes_of_all += (size_t)rank->handles.count * BYTES_OF_A_HANDLE;
        most.rank = rank->handles.count > most.rank->handles.count ? rank : most.rank;
    }
    for (uint32_t i = 0; i < most.rank->handles.capacity && counts.count < MOST_SITES; i++) {
        const mv_object *object = most.rank->handles.slots[i];
        if (!object)
            continue;
        size_t count = (size_t)mv_map_get(&counts, mv_origin_place(&object->origin)) + 1;
        mv_map_put(&counts, mv_origin_place(&object->origin), (void *)count);
        if (count > most.count) {
            most.count = count;
            most.origin = &object->origin;
            most.kind = mv_handle_kind(object->handle);
        }
    }
    mv_map_clear(&counts);
    return most;
}

static mv_finding *finding_of_data(void) {
    size_t own = mv_heaps_bytes(mv_self->id), all = mv_heaps_bytes(-1);
    if (own > all / 2 && own > mv_resident_bytes() / 2)
        return mv_finding_new(MV_UNSUPPORTED, "the heap of rank %d has grown to %s", mv_self->id, mv_format_bytes(own));
    return mv_finding_new(MV_UNSUPPORTED, "the ranks' own memory has grown to %s, and rank %d is still at work",
                          mv_format_bytes(mv_resident_bytes() - MV_MIN(mv_alloc_bytes(), mv_resident_bytes())),
                          mv_self->id);
}

mv_finding *mv_finding_of_growth(size_t recorded, bool with_data) {
    size_t held = mv_alloc_bytes(), enough = held / 8;
    if (with_data && held < mv_resident_bytes() / 3)
        return finding_of_data();
    pile messages = most_messages(), handles = most_handles();
    mv_finding *finding;
    if (messages.bytes_of_all > MV_MAX(enough, handles.bytes_of_all)) {
        finding =
            mv_finding_new(MV_UNSUPPORTED, "rank %d has sent %zu messages, of %s in all, that nobody has received",
                           messages.rank->id, messages.count, mv_format_bytes(messages.rank->sent.bytes));
        if (messages.origin)
            mv_finding_at(finding, messages.rank->id, "sends them with", messages.origin);
    } else if (handles.origin && handles.bytes_of_all > enough / 4) {
        finding = mv_finding_new(MV_UNSUPPORTED, "rank %d holds %zu %s handles that it has not %s", handles.rank->id,
                                 handles.count, mv_kind_name(handles.kind),
                                 handles.kind == MV_KIND_REQUEST ? "completed" : "freed");
        mv_finding_at(finding, handles.rank->id, "gets them from", handles.origin);
    } else {
        finding = mv_finding_new(MV_UNSUPPORTED, "rank %d is still going after %lu MPI calls, and %s has grown to %s",
                                 mv_self->id, mv_self->changes,
                                 recorded > enough ? "the record of the execution" : "what the unfinished ones hold",
                                 mv_format_bytes(held));
    }
    return finding;
}

mv_finding *mv_finding_of_output(int rank, size_t bound) {
    mv_finding *finding = mv_finding_new(MV_UNSUPPORTED, "the output has grown past %s, and rank %d prints more",
                                         mv_format_bytes(bound), rank);
    mv_finding_help(finding, "if the program is meant to print so much, raise --max-output");
    return finding;
}
