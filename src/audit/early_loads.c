#include "audit/early_loads.h"

#include "audit/buffers.h"
#include "host/lookahead.h"
#include "host/stacks.h"
#include "mpi_model/observer.h"
#include "mpi_model/packing.h"

#include <string.h>

enum {
    MOST_READERS = 256,
    SITES = 4096, /* the place within its page is the same wherever the program is loaded */
    LOOKS_AT_A_SITE = 2,
    SEARCHED_BYTES = 64,
    TELLING_BYTES = 8, /* fewer could be in a message by chance */
};

typedef struct reader {
    mv_registers entry;
    uint8_t looks[SITES];
    mv_origin suspect; /* the latest receive during which it ran code that could not be followed */
} reader;

bool mv_looks_for_loads;
/* Not in the model's memory, whose addresses a program can see, and which must be the same in the next execution. */
static reader readers[MOST_READERS];
static int reader_count;

static void begin(void) {
    reader_count = mv_looks_for_loads ? MV_MIN(mv_world.setup.room, MOST_READERS) : 0;
    memset(readers, 0, (size_t)reader_count * sizeof *readers);
}

static bool has_pattern(mv_interval *span, void *unused) {
    (void)unused;
    return MV_CONTAINER(span, mv_busy_buffer, span)->pattern.old != NULL;
}

static mv_busy_buffer *any_with_pattern(const mv_rank *rank) {
    mv_busy_buffer *tree = rank->busy_buffers[true];
    mv_interval *span = tree ? mv_intervals_find(&tree->span, 0, UINTPTR_MAX, has_pattern, NULL) : NULL;
    return span ? MV_CONTAINER(span, mv_busy_buffer, span) : NULL;
}

static mv_busy_buffer *written_at(uintptr_t address) {
    return mv_busy_find_within(mv_self->busy_buffers[true], (mv_byte_range){address, address + 1});
}

static bool is_watched(uintptr_t address, size_t bytes) {
    const mv_busy_buffer *buffer = written_at(address);
    return buffer && buffer->pattern.old && written_at(address + bytes - 1) &&
           mv_pattern_is_at((const char *)address, bytes);
}

static void report_load(const mv_outlook *outlook) {
    const mv_busy_buffer *buffer = written_at(outlook->address);
    mv_finding *finding =
        mv_finding_new(MV_BUFFER_RACE, "rank %d loads from a receive buffer while it is in flight", mv_self->id);
    mv_finding_at(finding, mv_self->id, "loads from it", &(mv_origin){.site = outlook->site});
    mv_finding_at(finding, mv_self->id, "has handed the buffer over in", &buffer->request->object.origin);
    mv_note_owner(finding, buffer);
    mv_finding_report(finding);
}

/* Other ranks may make calls before this one ends. */
static void keep_registers(const mv_call *call) {
    if (call->rank->id < reader_count)
        readers[call->rank->id].entry = mv_entry_registers;
}

static void look_ahead(const mv_call *call) {
    if (call->rank->id >= reader_count || call->rank->patterned_bytes == 0 || call->error || call->cause)
        return;
    reader *self = &readers[call->rank->id];
    uint8_t *looks = &self->looks[(uintptr_t)call->origin.site % SITES];
    if (*looks == LOOKS_AT_A_SITE || mv_stack_owner(self->entry.stack_pointer) != call->rank->id)
        return;
    ++*looks;
    mv_outlook outlook = mv_look_ahead(&self->entry, is_watched);
    const mv_busy_buffer *pending = outlook.is_clear ? NULL : any_with_pattern(call->rank);
    if (outlook.site)
        report_load(&outlook);
    if (pending)
        self->suspect = pending->request->object.origin;
}

static void search_run(void *is_found, char *start, size_t length) {
    typedef uint32_t any_word __attribute__((may_alias));
    for (size_t at = -(uintptr_t)start % sizeof(any_word); at + TELLING_BYTES <= length; at += sizeof(any_word))
        if (*(const any_word *)(start + at) == MV_PATTERN && mv_pattern_is_at(start + at, TELLING_BYTES) &&
            !written_at((uintptr_t)start + at))
            *(bool *)is_found = true;
}

static void search_sent(mv_request *request, const mv_data *data, bool written) {
    bool is_found = false;
    if (written || request->rank->patterned_bytes == 0)
        return;
    mv_each_run(data, MV_MIN(mv_data_bytes(data), SEARCHED_BYTES), search_run, &is_found);
    const mv_busy_buffer *pending = is_found ? any_with_pattern(request->rank) : NULL;
    if (!pending)
        return;
    int rank = request->rank->id;
    mv_finding *finding =
        mv_finding_new(MV_BUFFER_RACE, "rank %d sends what it has copied from a receive buffer in flight", rank);
    mv_finding_at(finding, rank, "sends it with", &request->object.origin);
    mv_finding_at(finding, rank, "has not completed its", &pending->request->object.origin);
    mv_note_owner(finding, pending);
    mv_finding_report(finding);
}

const mv_finding *mv_with_note_on_patterns(const mv_finding *finding) {
    bool may_follow = finding->kind == MV_ASSERTION || finding->kind == MV_CRASH || finding->kind == MV_EXIT;
    if (!may_follow || finding->locations.count == 0)
        return finding;
    int rank = finding->locations.items[0].rank;
    const mv_busy_buffer *pending = any_with_pattern(&mv_world.ranks[rank]);
    if (!pending && (rank >= reader_count || readers[rank].suspect.function == MV_FN_NONE))
        return finding;
    mv_finding *copy = mv_copy(finding, sizeof *finding);
    copy->locations = (__typeof__(copy->locations)){0};
    copy->notes = (__typeof__(copy->notes)){0};
    for (int i = 0; i < finding->locations.count; i++)
        MV_PUSH(copy->locations, finding->locations.items[i]);
    for (int i = 0; i < finding->notes.count; i++)
        MV_PUSH(copy->notes, finding->notes.items[i]);
    mv_finding_at(copy, rank, pending ? "has not completed its" : "has been at work during its",
                  pending ? &pending->request->object.origin : &readers[rank].suspect)
        ->aside = true;
    mv_finding_note(copy, "until a receive is complete its buffer may hold anything; here it holds garbage");
    return copy;
}

const mv_observer mv_early_load_rule = {
    .attached = begin, .call_began = keep_registers, .call_ended = look_ahead, .buffer_taken = search_sent};
