#include "checker/merging/path.h"

#include "base/hash.h"
#include "checker/local/attempt.h"
#include "checker/merging/in_flight.h"
#include "checker/merging/privates.h"
#include "checker/merging/prospects.h"
#include "checker/spin/rounds.h"
#include "checker/strategy/depth_first.h"
#include "host/reset.h"
#include "wire/unit.h"

mv_merger *mv_the_merger;

/* Standstills, in this execution. */
static int passed;

void mv_merging_begin(void) {
    if (!mv_the_merger)
        return;
    passed = 0;
    mv_attempt_observe();
    mv_labels_begin();
    mv_privates_begin();
    mv_in_flight_begin();
}

void mv_merging_catch_up(void) {
    if (!mv_the_merger || passed >= mv_the_merger->path.count)
        return;
    mv_take_in_operations();
    mv_drop_what_is_over();
    mv_drop_closed_choices();
}

static mv_standstill *last_state(void) {
    return mv_the_merger->path.count > 0 ? mv_the_merger->path.items[mv_the_merger->path.count - 1] : NULL;
}

static void free_state(mv_standstill *state) {
    mv_heap_free(&mv_the_attempt->heap, state);
}

/* Whether a rank has used files is common, since only one may if any changes them. */
static mv_standstill *look_at_state(void) {
    static const mv_private_state unborn;
    int size = mv_world.setup.size;
    mv_standstill *state =
        mv_heap_alloc_zeroed(&mv_the_attempt->heap, sizeof *state + (size_t)size * sizeof *state->ranks);
    const mv_standstill *before = last_state();
    state->node = mv_path_next_node();
    state->events = mv_events.events.count;
    mv_take_in_operations();
    mv_note_prospects(&mv_the_merger->path);
    for (int rank = 0; rank < size; rank++) {
        uint64_t deeds = mv_deeds_of(rank);
        state->ranks[rank] = mv_private_state_of(rank, before ? &before->ranks[rank] : &unborn, deeds);
        state->step = mv_hash_word(state->step, deeds);
        state->common = mv_hash_word(state->common, state->ranks[rank].file_uses > 0);
    }
    mv_drop_what_is_over();
    mv_note_front(state);
    state->common = mv_hash_word(state->common, mv_common_state());
    return state;
}

static void add_branch(const mv_standstill *next, const mv_future *future) {
    mv_standstill *from = last_state();
    if (!from)
        return;
    from->future.behaviour += mv_hash_word(mv_hash_word(next->step, next->common), future->behaviour);
    from->future.executions += future->executions;
}

static bool can_merge(void) {
    if (mv_run.unexplored_polls > 0 || mv_rounds.polls_wait)
        mv_attempt_fail("a loop of polls keeps changing its state", false);
    if (mv_reset_is_spoilt())
        mv_attempt_fail("the program does what cannot be taken back", false);
    return mv_attempt_goes_on();
}

static bool have_all_ended(void) {
    for (int rank = 0; rank < mv_world.setup.size; rank++)
        if (!mv_run.threads[rank].ended)
            return false;
    return true;
}

static bool merge(mv_standstill *state) {
    bool has_moved = false;
    const mv_future *known = mv_classes_find(&mv_the_merger->classes, state, &has_moved);
    if (!known || !mv_close_choices(state, &known->prospects))
        return false;
    mv_the_attempt->bounds |= has_moved ? MV_BOUND_ADDRESSES : 0;
    mv_the_merger->covered += known->executions;
    mv_the_merger->merged += !have_all_ended();
    mv_pass_on_prospects(&mv_the_merger->path, state, &known->prospects);
    add_branch(state, known);
    free_state(state);
    return true;
}

bool mv_merges_here(void) {
    mv_standstills *path = &mv_the_merger->path;
    if (++passed < path->count)
        return false;
    if (passed == path->count) {
        mv_take_in_operations();
        mv_drop_what_is_over();
        mv_skip_deeds();
        return false;
    }
    if (!can_merge())
        return true;
    mv_standstill *state = look_at_state();
    if (mv_the_attempt->failure || merge(state))
        return true;
    MV_IN_ATTEMPTS_HEAP;
    MV_PUSH(*path, state);
    return false;
}

void mv_merging_note_end(void) {
    last_state()->future.executions++;
    mv_the_merger->covered++;
}

void mv_merging_leave_after(int node) {
    while (last_state() && last_state()->node > node) {
        mv_standstill *searched = mv_the_merger->path.items[--mv_the_merger->path.count];
        add_branch(searched, &searched->future);
        mv_classes_add(&mv_the_merger->classes, searched);
        free_state(searched);
    }
}
