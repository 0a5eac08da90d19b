#include "audit/load_watch.h"

#include "audit/buffers.h"
#include "host/stepping/stepper.h"
#include "rma/access.h"

#include <string.h>

/* Steps: for an execution, and for the code after one call at most and at least. */
enum { BUDGET = 1 << 19, LONGEST_LOOK = 1 << 18, SHORTEST_LOOK = 1 << 10 };
enum { NARROWEST_VECTOR = 16, WIDEST_LOAD = 64 };

bool mv_program_announces;

static struct {
    bool is_thorough;
    long steps;
    struct {
        bool is_watched, was_lost;
    } ranks[MV_MOST_READERS];
} watch;

void mv_load_watch_begin(void) {
    watch.is_thorough = mv_the_driver.ordering->is_thorough();
    watch.steps = 0;
    memset(watch.ranks, 0, (size_t)MV_MIN(mv_world.setup.room, MV_MOST_READERS) * sizeof *watch.ranks);
}

static bool is_self_watched(void) {
    return mv_self && mv_self->id < MV_MOST_READERS && watch.ranks[mv_self->id].is_watched;
}

void mv_watch_loads(bool is_wanted) {
    watch.ranks[mv_self->id].is_watched = is_wanted;
}

bool mv_loads_went_unseen(int rank) {
    return watch.ranks[rank].was_lost;
}

static bool has_pattern(mv_interval *span, void *unused) {
    (void)unused;
    return MV_CONTAINER(span, mv_busy_buffer, span)->pattern.old != NULL;
}

mv_busy_buffer *mv_any_with_pattern(const mv_rank *rank) {
    mv_busy_buffer *tree = rank->busy_buffers[true];
    mv_interval *span = tree ? mv_intervals_find(&tree->span, 0, UINTPTR_MAX, has_pattern, NULL) : NULL;
    return span ? MV_CONTAINER(span, mv_busy_buffer, span) : NULL;
}

mv_busy_buffer *mv_written_at(uintptr_t address) {
    return mv_busy_find_within(mv_self->busy_buffers[true], (mv_byte_range){address, address + 1});
}

bool mv_load_gets_pattern(uintptr_t address, size_t bytes) {
    const mv_busy_buffer *buffer = mv_written_at(address);
    return buffer && buffer->pattern.old && mv_written_at(address + bytes - 1) &&
           mv_pattern_is_at((const char *)address, bytes);
}

void mv_report_early_load(mv_busy_buffer *buffer, const void *site, const void *const *frames, int frame_count) {
    mv_finding *finding =
        mv_finding_new(MV_BUFFER_RACE, "rank %d loads from a receive buffer while it is in flight", mv_self->id);
    mv_location *place = mv_finding_at(finding, mv_self->id, "loads from it", &(mv_origin){.site = site});
    buffer->raced_at = site;
    place->frames = frames;
    place->frame_count = frame_count;
    mv_finding_at(finding, mv_self->id, "has handed the buffer over in", &buffer->request->object.origin);
    mv_note_owner(finding, buffer);
    mv_finding_report(finding);
}

static bool list_buffer(mv_interval *span, void *list) {
    if (has_pattern(span, NULL))
        mv_watch_list_add(list, (mv_watched){span->low, span->high, false});
    return false;
}

static long begin(mv_watch_list *list) {
    if (!is_self_watched() || mv_self->call || !mv_self->busy_buffers[true] || !watch.is_thorough)
        return 0;
    mv_intervals_find(&mv_self->busy_buffers[true]->span, 0, UINTPTR_MAX, list_buffer, list);
    return MV_MAX(MV_MIN(BUDGET - watch.steps, (long)LONGEST_LOOK), (long)SHORTEST_LOOK);
}

static void lose_sight(void) {
    watch.ranks[mv_self->id].was_lost = true;
    if (!mv_program_announces)
        mv_the_driver.ordering->leaves_unwatched();
}

/* A vector may be loaded for the sake of what lies in a datatype's holes, so there all of it must get the pattern. */
static bool is_sure(const mv_stepped_access *load, const mv_busy_buffer *buffer) {
    if (load->is_vague || load->is_doubtful)
        return false;
    bool is_solid = buffer->span.high - buffer->span.low == buffer->pattern.room;
    if (load->unit > WIDEST_LOAD || (load->unit >= NARROWEST_VECTOR && is_solid))
        return !buffer->request->spared;
    for (uintptr_t at = load->low; at + load->unit <= load->high; at += load->unit)
        if (mv_load_gets_pattern(at, load->unit))
            return true;
    return false;
}

/* Stores show as changes. A program that announces its accesses has had its own reported. */
static void judge(const mv_stepped_access *access) {
    mv_busy_buffer *buffer =
        mv_busy_find_within(mv_self->busy_buffers[true], (mv_byte_range){access->low, access->high});
    if (!buffer || !buffer->pattern.old || buffer->raced_at || access->writes || !is_self_watched())
        return;
    if (is_sure(access, buffer)) {
        mv_watch_loads(false);
        mv_report_early_load(buffer, access->frames[0], mv_copy(access->frames, sizeof access->frames),
                             access->frame_count);
    } else if (!buffer->request->spared) {
        lose_sight();
    }
}

static void ignore_fence(void) {
}

static void end(mv_stepping_end how, long steps) {
    watch.steps += steps;
    if (how == MV_HAS_ESCAPED)
        lose_sight();
}

const mv_stepper_client mv_load_watcher = {begin, judge, ignore_fence, end, .doubts_unused = true};
