#include "runtime/doubling.h"

#include "base/hash.h"
#include "host/host.h"
#include "host/images.h"
#include "host/stacks.h"
#include "mpi_model/call.h"

#define FIRST_CHARGE 1e-3
#define LARGEST_CHARGE 100.0
#define SAME_TIME 1e-4 /* relative */

enum {
    READS_IGNORED = 2,
    /* After so many readings a viewpoint dozes: it looks only now and then, and only at the innermost frames. */
    ALERT_READS = 512,
    READS_A_GLANCE = 6, /* a whole number of laps, for most loops */
    MOST_RANKS_FOR_ALL_AREAS = 1024,
    MOST_VIEWPOINTS = 16,
    STACK_BYTES = 1024, /* at either end */
    GLOBAL_BYTES = 2048,
    MOST_READS_A_LAP = 16,
    LARGEST_HALVES = 2000,
    ENOUGH_GROWTH = 1000,
    LARGE_COUNT = 1 << 24, /* that has little room left to grow */
    CHARGE_FACTOR = 8,
};

enum { INNER_FRAMES, OUTER_FRAMES, GLOBALS, AREAS };

/* A sanitizer would object to reading its red zones. */
#define UNWATCHED __attribute__((no_sanitize("address")))
typedef uint32_t any_int __attribute__((may_alias));
typedef uint64_t any_pair __attribute__((aligned(4), may_alias));

/* Memory that may hold the count, as it was at the latest reading. */
typedef struct area {
    const any_int *start;
    size_t count;
    uint32_t *values;
    uint16_t *halves; /* twice the factor of the latest change; 0 if that was no whole or half multiple */
} area;

typedef struct lap {
    uint64_t reads, changes, calls;
    double seconds;
} lap;

/* The readings at one depth of the stack. */
typedef struct viewpoint {
    const void *frame;
    area areas[AREAS];
    uint64_t reads, alert_until;
    const any_int *count; /* that is being followed, or NULL */
    double growth, charge;
    lap start, latest; /* the totals when it last grew, and the lap that ended then */
    uint64_t charged_reads;
} viewpoint;

typedef struct reader {
    int reads, following;
    uint64_t calls; /* a sum of hashes, kept while some count is being followed */
    MV_ARRAY(viewpoint) viewpoints;
} reader;

static reader *readers;

void mv_doubling_begin(int ranks) {
    readers = MV_NEW_ARRAY(reader, ranks);
}

void mv_doubling_at_call(void) {
    if (readers[mv_self->id].following == 0)
        return;
    const mv_origin *call = &mv_self->call->origin;
    const mv_signature_of_call *signature = &mv_functions[call->function];
    if (!signature->poll)
        readers[mv_self->id].calls +=
            mv_hash_bytes(call->function, call->arguments, (size_t)signature->argument_count * sizeof(int64_t));
}

static area new_area(const char *start, const char *end) {
    size_t count = end > start ? (size_t)(end - start) / sizeof(any_pair) * 2 : 0;
    return (area){(const any_int *)start, count, MV_NEW_ARRAY(uint32_t, count), MV_NEW_ARRAY(uint16_t, count)};
}

static area area_of_globals(void) {
    int count;
    const mv_image *program = mv_images(&count);
    mv_range data = program->data[MV_MAX(program->data_count - 1, 0)];
    return new_area(data.start, data.start + MV_MIN(data.bytes, (size_t)GLOBAL_BYTES));
}

static viewpoint *viewpoint_at(reader *self, const char *frame) {
    for (int i = 0; i < self->viewpoints.count; i++)
        if (self->viewpoints.items[i].frame == frame)
            return &self->viewpoints.items[i];
    if (self->viewpoints.count == MOST_VIEWPOINTS || mv_stack_owner(frame) != mv_self->id)
        return NULL;
    const char *top = mv_stack_top(mv_self->id), *inner_end = MV_MIN(frame + STACK_BYTES, top);
    viewpoint fresh = {frame, .areas[INNER_FRAMES] = new_area(frame, inner_end), .alert_until = ALERT_READS};
    if (mv_world.setup.size <= MOST_RANKS_FOR_ALL_AREAS) {
        fresh.areas[OUTER_FRAMES] = new_area(MV_MAX(top - STACK_BYTES, inner_end), top);
        fresh.areas[GLOBALS] = area_of_globals();
    }
    MV_PUSH(self->viewpoints, fresh);
    return &self->viewpoints.items[self->viewpoints.count - 1];
}

/* Allows for 2n + 1, and for 3n / 2 rounded. */
static uint16_t halves_between(uint64_t before, uint64_t after) {
    if (before == 0 || after <= before + 1 || after > before * LARGEST_HALVES / 2)
        return before == 1 && after == 2 ? 4 : 0;
    uint64_t halves = (2 * after + before / 2) / before;
    return halves > 2 && halves * before + 2 - 2 * after <= 4 ? (uint16_t)halves : 0;
}

static void stop_following(reader *self, viewpoint *view) {
    self->following--;
    view->count = NULL;
    view->charged_reads = 0;
}

UNWATCHED static void end_lap(viewpoint *view, lap now, double factor) {
    lap ended = {now.reads - view->start.reads, now.changes - view->start.changes, now.calls - view->start.calls,
                 now.seconds - view->start.seconds};
    bool is_free = view->charge > 0 || ended.seconds <= view->latest.seconds * (1 + SAME_TIME);
    bool is_alike = ended.calls == view->latest.calls || 4 * ended.changes > 5 * view->latest.changes;
    view->growth *= factor;
    bool has_grown = view->growth >= ENOUGH_GROWTH || *view->count >= LARGE_COUNT;
    if (view->latest.reads > 0 && is_free && is_alike && has_grown) {
        view->charge = view->charge > 0 ? MV_MIN(view->charge * MV_MAX(CHARGE_FACTOR, factor * factor), LARGEST_CHARGE)
                                        : FIRST_CHARGE;
        view->charged_reads = ended.reads;
    }
    view->start = now;
    view->latest = ended;
}

UNWATCHED static void note_change(reader *self, viewpoint *view, area *place, size_t index, lap now) {
    uint16_t halves = halves_between(place->values[index], place->start[index]);
    bool is_steady = halves != 0 && halves == place->halves[index];
    place->values[index] = place->start[index];
    place->halves[index] = halves;
    if (view->count == &place->start[index] && is_steady) {
        end_lap(view, now, halves / 2.0);
    } else if (view->count == &place->start[index]) {
        stop_following(self, view);
    } else if (!view->count && is_steady) {
        self->following++;
        view->count = &place->start[index];
        view->growth = halves * halves / 4.0;
        view->charge = 0;
        view->start = now;
        view->latest = (lap){0};
    }
}

UNWATCHED static void compare(reader *self, viewpoint *view, area *place, lap now) {
    const any_pair *live = (const any_pair *)place->start, *kept = (const any_pair *)place->values;
    for (size_t pair = 0, pairs = place->count / 2; pair < pairs; pair++)
        for (size_t i = 2 * pair; live[pair] != kept[pair]; i++)
            if (place->start[i] != place->values[i])
                note_change(self, view, place, i, now);
}

/* Its frame lies below the caller's, and so below the registers that that has saved. */
__attribute__((noinline)) static double look(reader *self, double spent) {
    viewpoint *view = viewpoint_at(self, __builtin_frame_address(0));
    if (!view)
        return 0;
    lap now = {++view->reads, mv_self->changes, self->calls, spent};
    if (view->count && now.reads - view->start.reads > MOST_READS_A_LAP)
        stop_following(self, view);
    bool is_alert = now.reads <= view->alert_until;
    for (int i = 0; i < (now.reads <= ALERT_READS ? AREAS : is_alert || now.reads % READS_A_GLANCE == 0); i++)
        compare(self, view, &view->areas[i], now);
    if (view->count)
        view->alert_until = MV_MAX(view->alert_until, now.reads + (uint64_t)4 * MOST_READS_A_LAP);
    if (view->charged_reads == 0)
        return 0;
    view->charged_reads--;
    return view->charge;
}

double mv_doubling_at_clock(double spent) {
    reader *self = &readers[mv_self->id];
    if (self->reads < READS_IGNORED) {
        self->reads++;
        return 0;
    }
    __builtin_unwind_init();                    /* puts the program's registers on the stack */
    volatile double charge = look(self, spent); /* and keeps them there: this is no tail call */
    return charge;
}
