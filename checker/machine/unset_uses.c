/* Every program pays for this watch, so it is short: the first execution, a few ranks, and each call's first returns.
 */
#include "checker/machine/unset_uses.h"

#include "audit/early_loads.h"
#include "audit/unset_memory.h"
#include "checker/report/suspicion.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "host/arena.h"
#include "host/heaps.h"
#include "host/stacks.h"
#include "host/stepping/stepper.h"
#include "runtime/job.h"

#include <string.h>

enum {
    RANKS = 4,
    SITES = 1024,
    LOOKS_AT_A_SITE = 2,
    LONGEST_LOOK = 1 << 10,
    BUDGET = 1 << 14,
    FACTOR_BETWEEN_REPLAYS = 16
};

/* Not in the model's memory, which must be the same in the next execution. */
static struct {
    bool has_seen;
    long steps;
    char *stack_top;
    int rank;
    mv_stepped_access load;
    uint8_t looks[RANKS][SITES];
} watch;

bool mv_memory_has_zeroes(void) {
    bool has_line = false;
    for (mv_field field = {0}; !has_line && mv_job_next("choice", &field);)
        has_line = mv_line_kind_of(field.value) == MV_LINE_ZEROES;
    return has_line || mv_job_text("zeroes-memory");
}

static long begin(mv_watch_list *list) {
    if (!mv_self || mv_self->id >= RANKS || mv_self->call || watch.has_seen || watch.steps >= BUDGET ||
        !mv_looks_for_loads)
        return 0;
    uint8_t *looks = &watch.looks[mv_self->id][(uintptr_t)mv_self->last.site % SITES];
    if (*looks == LOOKS_AT_A_SITE)
        return 0;
    ++*looks;
    const mv_arena *heap = mv_heaps_arena_of(mv_self->id);
    uintptr_t top = (uintptr_t)(watch.stack_top = mv_stack_top(mv_self->id));
    mv_watch_list_add(list, (mv_watched){top - mv_stack_bytes(mv_self->id), top, MV_UNSET_LOADS, &watch.stack_top});
    if (heap)
        mv_watch_list_add(list, (mv_watched){(uintptr_t)heap->region.base, (uintptr_t)heap->region.end, MV_UNSET_LOADS,
                                             &heap->region.top});
    return LONGEST_LOOK;
}

static void note_load(const mv_stepped_access *load) {
    if (watch.has_seen)
        return;
    watch.has_seen = true;
    watch.rank = mv_self->id;
    watch.load = *load;
}

static void end(mv_stepping_end how, long steps) {
    (void)how;
    watch.steps += steps;
}

void mv_unset_uses_begin(void) {
    static const mv_stepper_client client = {begin, note_load, .ended = end, .shuns_libraries = true};
    watch.has_seen = false;
    if (!mv_looks_for_loads || mv_settings.replays)
        return;
    memset(&watch, 0, sizeof watch);
    mv_stepper_add_client(&client);
}

void mv_suspect_unset_uses(void) {
    mv_location place = {watch.rank, .frames = watch.load.frames, .frame_count = watch.load.frame_count,
                         .state = "uses memory that it has never set", .aside = true};
    if (!watch.has_seen && !mv_find_unset_operand(&place))
        return;
    mv_search->totals.bounds |= watch.has_seen ? MV_BOUND_REPLAYS : 0;
    if (mv_is_power_of(++mv_search->with_unset, FACTOR_BETWEEN_REPLAYS))
        mv_suspect_because(&place, MV_LINE_ZEROES);
}
