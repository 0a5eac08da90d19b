#include "runtime/doubling.h"

#include "base/hash.h"
#include "host/files/dispatch.h"
#include "host/heaps.h"
#include "host/host.h"
#include "host/images.h"
#include "host/programs.h"
#include "host/stacks.h"
#include "mpi_model/call.h"
#include "mpi_model/driver.h"

#include <math.h>
#include <stdio_ext.h>
#include <time.h>

#define FIRST_CHARGE 1e-3
#define LATE_CHARGE 1.0      /* the first, for what has looked like a sweep */
#define LONGEST_REAL_LAP 1.0 /* of a sweep */
#define LARGEST_CHARGE 100.0
#define LEAST_FACTOR 1.06
#define SAME_TIME 1e-4 /* relative */

enum {
    READS_IGNORED = 2,
    /* After so many readings a viewpoint dozes: it looks only now and then, and only at the innermost frames. */
    ALERT_READS = 512,
    READS_A_GLANCE = 6,            /* a whole number of laps, for most loops */
    MOST_READS_IN_A_ROW = 1 << 20, /* the rest of such a spin is not looked at */
    MOST_RANKS_FOR_ALL_AREAS = 1024,
    MOST_VIEWPOINTS = 16,
    STACK_BYTES = 1024, /* at either end */
    GLOBAL_BYTES = 2048,
    MOST_BLOCKS = 8,
    BLOCK_BYTES = 256,
    INTS_A_LINE = 16,
    MOST_READS_A_LAP = 16,
    LARGEST_FACTOR = 1024,
    ENOUGH_GROWTH = 1000,
    LARGE_COUNT = 1 << 24,  /* that has little room left to grow */
    LARGEST_SIZE = 1 << 26, /* of a sweep */
    TELLING_LAPS = 2,
    CHARGE_FACTOR = 8,
};

enum { INNER_FRAMES, OUTER_FRAMES, GLOBALS, FIRST_BLOCK, AREAS = FIRST_BLOCK + MOST_BLOCKS };

/* A sanitizer would object to reading its red zones. */
#define UNWATCHED __attribute__((no_sanitize("address")))
typedef uint32_t any_int __attribute__((may_alias));
typedef uint64_t any_pair __attribute__((aligned(4), may_alias));

/* Memory that may hold the count, as it was at the latest reading. */
typedef struct area {
    const any_int *start;
    size_t count;
    uint32_t *values, *earlier; /* the latter before their latest change */
    bool *has_changed;
} area;

typedef struct lap {
    uint64_t reads, changes, calls;
    double seconds;
} lap;

/* The readings at one depth of the stack. */
typedef struct viewpoint {
    const void *frame;
    size_t depth;
    area areas[AREAS];
    uint64_t reads, alert_until;
    const any_int *count; /* that is being followed, or NULL */
    double growth, charge;
    lap start, latest; /* the totals when it last grew, and the lap that ended then */
    uint64_t charged_reads;
    uint64_t results;      /* grows with each int that changes for the first time */
    uint64_t results_seen; /* and with the output, as of the latest lap */
    int laps_with_results; /* in a row */
    double real_seconds;
} viewpoint;

typedef struct reader {
    int reads, following;
    const void *frame; /* of the latest readings, with no call between them that changes anything */
    uint64_t changes, reads_in_a_row;
    uint64_t calls; /* a sum of hashes, kept while some count is being followed */
    MV_ARRAY(viewpoint) viewpoints;
} reader;

static reader *readers;
/* Depths of viewpoints. The ranks agree on these, since often only one of them prints. */
static mv_map sweeps, overlong;

void mv_doubling_begin(void) {
    readers = MV_PER_RANK(reader);
    sweeps = overlong = (mv_map){0};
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
    return (area){(const any_int *)start, count, MV_NEW_ARRAY(uint32_t, count), MV_NEW_ARRAY(uint32_t, count),
                  MV_NEW_ARRAY(bool, count)};
}

static area area_of_globals(void) {
    int count;
    const mv_image *program = mv_image_at(mv_program_of(mv_self->id)->main) ?: mv_images(&count);
    mv_range data = program->data[MV_MAX(program->data_count - 1, 0)];
    return new_area(data.start, data.start + MV_MIN(data.bytes, (size_t)GLOBAL_BYTES));
}

/* The starts of the first blocks of the heap that the innermost frames point to. */
UNWATCHED static void add_blocks(viewpoint *view) {
    const area *frames = &view->areas[INNER_FRAMES];
    for (size_t i = 0, next = FIRST_BLOCK; i < frames->count && next < AREAS; i += 2) {
        const char *block = (const char *)*(const any_pair *)&frames->start[i];
        bool is_new = (uintptr_t)block % sizeof(any_pair) == 0 && mv_heaps_hold(block, BLOCK_BYTES);
        for (size_t k = FIRST_BLOCK; k < next; k++)
            is_new &= block != (const char *)view->areas[k].start;
        if (is_new)
            view->areas[next++] = new_area(block, block + BLOCK_BYTES);
    }
}

static viewpoint *viewpoint_at(reader *self, const char *frame) {
    for (int i = 0; i < self->viewpoints.count; i++)
        if (self->viewpoints.items[i].frame == frame)
            return &self->viewpoints.items[i];
    if (self->viewpoints.count == MOST_VIEWPOINTS || mv_self->thread > 1 || mv_stack_owner(frame) != mv_self->id)
        return NULL;
    const char *top = mv_stack_top(mv_self->id), *inner_end = MV_MIN(frame + STACK_BYTES, top);
    viewpoint fresh = {frame, (size_t)(top - frame), .areas[INNER_FRAMES] = new_area(frame, inner_end),
                       .alert_until = ALERT_READS};
    if (mv_world.setup.size <= MOST_RANKS_FOR_ALL_AREAS) {
        fresh.areas[OUTER_FRAMES] = new_area(MV_MAX(top - STACK_BYTES, inner_end), top);
        fresh.areas[GLOBALS] = area_of_globals();
        add_blocks(&fresh);
    }
    MV_PUSH(self->viewpoints, fresh);
    return &self->viewpoints.items[self->viewpoints.count - 1];
}

/* An int, or what looks like the upper half of a double from 1 to 2^40. */
static double number_in(uint32_t bits) {
    enum { FRACTION_BITS = 20, ONE = 0x3ff, MOST_POWERS = 40 };
    uint32_t power = (bits >> FRACTION_BITS) - ONE;
    uint64_t digits = bits % (1 << FRACTION_BITS) + (1 << FRACTION_BITS);
    return (double)(int64_t)(power < MOST_POWERS ? digits << power >> FRACTION_BITS : bits);
}

static bool grows(double before, double after) {
    return after > before * LEAST_FACTOR && after <= before * LARGEST_FACTOR;
}

/* By one factor, with each product off by up to 1, as in 2n + 1 or a rounded 1.2n. */
static bool is_geometric(double first, double second, double third) {
    return grows(second, third) && grows(first, second) && third - second > second - first &&
           fabs(third * first - second * second) <= first + second;
}

static void stop_following(reader *self, viewpoint *view) {
    self->following--;
    view->count = NULL;
    view->charged_reads = 0;
}

/* A sweep over sizes prints or stores a result in each lap, and comes to an end by itself. Under `run`, where times are
 * results, it keeps them for as long as that is likely. */
static void note_results(viewpoint *view, bool is_first) {
    if (mv_the_driver.has_logical_clock)
        return;
    uint64_t results = view->results + mv_printed_bytes() + __fpending(stdout);
    double now = mv_host_real_seconds(CLOCK_PROCESS_CPUTIME_ID);
    view->laps_with_results = !is_first && results != view->results_seen ? view->laps_with_results + 1 : 0;
    if (view->laps_with_results == TELLING_LAPS && view->charge == 0)
        mv_map_put(&sweeps, view->depth, &sweeps);
    if (!is_first && now - view->real_seconds > LONGEST_REAL_LAP)
        mv_map_put(&overlong, view->depth, &overlong);
    view->results_seen = results;
    view->real_seconds = now;
}

static bool is_sweep(const viewpoint *view, double count) {
    return mv_map_get(&sweeps, view->depth) && !mv_map_get(&overlong, view->depth) && count <= LARGEST_SIZE;
}

static double next_charge(const viewpoint *view, double factor) {
    if (view->charge == 0)
        return mv_map_get(&sweeps, view->depth) ? LATE_CHARGE : FIRST_CHARGE;
    return MV_MIN(view->charge * MV_MAX(CHARGE_FACTOR, factor * factor), LARGEST_CHARGE);
}

static void end_lap(viewpoint *view, lap now, double count, double factor) {
    lap ended = {now.reads - view->start.reads, now.changes - view->start.changes, now.calls - view->start.calls,
                 now.seconds - view->start.seconds};
    bool is_free = view->charge > 0 || ended.seconds <= view->latest.seconds * (1 + SAME_TIME);
    bool is_alike = ended.calls == view->latest.calls || 4 * ended.changes > 5 * view->latest.changes;
    view->growth *= factor;
    bool has_grown = view->growth >= ENOUGH_GROWTH || count >= LARGE_COUNT;
    note_results(view, false);
    if (view->latest.reads > 0 && is_free && is_alike && has_grown && !is_sweep(view, count)) {
        view->charge = next_charge(view, factor);
        view->charged_reads = ended.reads;
    }
    view->start = now;
    view->latest = ended;
}

UNWATCHED static void note_change(reader *self, viewpoint *view, area *place, size_t index, lap now) {
    double first = number_in(place->earlier[index]), before = number_in(place->values[index]),
           after = number_in(place->start[index]);
    /* A double with many digits is data, not a count. */
    bool is_round = after == place->start[index] || (index % 2 == 1 && place->start[index - 1] == 0);
    bool is_steady = is_round && is_geometric(first, before, after);
    place->earlier[index] = place->values[index];
    place->values[index] = place->start[index];
    view->results += !place->has_changed[index];
    place->has_changed[index] = view->reads > 1;
    /* A loop that has seen time pass may work out its next count from that. */
    if (view->count == &place->start[index] && (is_steady || (view->charge > 0 && grows(before, after)))) {
        end_lap(view, now, after, after / before);
    } else if (view->count == &place->start[index]) {
        stop_following(self, view);
    } else if (!view->count && is_steady) {
        self->following++;
        view->count = &place->start[index];
        view->growth = after / first;
        view->charge = 0;
        view->start = now;
        view->latest = (lap){0};
        note_results(view, true);
    }
}

UNWATCHED static bool is_same_line(const area *place, size_t first) {
    const any_pair *live = (const any_pair *)&place->start[first], *kept = (const any_pair *)&place->values[first];
    uint64_t differences = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < INTS_A_LINE / 2; i++)
        differences |= live[i] ^ kept[i];
    return differences == 0;
}

UNWATCHED static void compare(reader *self, viewpoint *view, area *place, const lap *now) {
    for (size_t first = 0; first < place->count; first += INTS_A_LINE) {
        size_t end = MV_MIN(first + INTS_A_LINE, place->count);
        if (end - first == INTS_A_LINE && is_same_line(place, first))
            continue;
        for (size_t i = first; i < end; i++)
            if (place->start[i] != place->values[i])
                note_change(self, view, place, i, *now);
    }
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
        compare(self, view, &view->areas[i], &now);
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
    if (self->frame != __builtin_frame_address(0) || self->changes != mv_self->changes)
        self->reads_in_a_row = 0;
    if (++self->reads_in_a_row > MOST_READS_IN_A_ROW)
        return 0;
    self->frame = __builtin_frame_address(0);
    self->changes = mv_self->changes;
    __builtin_unwind_init();                    /* puts the program's registers on the stack */
    volatile double charge = look(self, spent); /* and keeps them there: this is no tail call */
    return charge;
}
