#include "checker/windows/commuting_locks.h"

#include "checker/explore/choices.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "host/mappings.h"
#include "host/process.h"
#include "mpi_model/call.h"
#include "rma/window.h"

#include <string.h>

enum { TRIES_LOCKS, SKIPS_LOCKS, TAKES_LOCKS };
enum { HAS_EXCLUSIVE_EPOCH = 1, HAS_LONG_EPOCH = 2 };
/* A few orders are searched faster than skipping is tried. A loop that never has to wait might never end. */
enum { LEAST_CHOICES = 6, MOST_EPOCHS = 1 << 16 };

/* One that has been short so far. */
typedef struct epoch {
    const mv_target *target;
    const mv_part_of_window *part;
    uint64_t file_calls; /* of its rank, before it */
} epoch;

typedef MV_ARRAY(epoch) epochs;

static struct {
    epochs *open; /* of each rank; NULL until the choice is made */
    int node, branch;
    int count;
    bool needs_locks;
    mv_map parts; /* what epochs each has had */
} locks;

void mv_commuting_locks_begin(void) {
    locks = (__typeof__(locks)){.node = MV_NO_NODE};
}

static void choose(void) {
    bool has_faults =
        mv_settings.failed_ranks || mv_settings.failed_transfers || mv_search->at->cancels || mv_search->at->revokes;
    locks.open = MV_NEW_ARRAY(epochs, mv_world.setup.size);
    if (has_faults)
        return;
    mv_decision made = mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, .signature = mv_run.shape});
    locks.node = made.node;
    if (made.node == MV_NO_NODE)
        return;
    locks.branch = made.branch;
    mv_search->at->nodes[made.node].replaces_branches = true;
}

static bool is_undecided(void) {
    return locks.node != MV_NO_NODE && !locks.needs_locks &&
           (locks.branch == SKIPS_LOCKS || mv_path_is_first_at(locks.node));
}

static void note_epoch(const mv_part_of_window *part, uintptr_t kind) {
    kind |= (uintptr_t)mv_map_get(&locks.parts, (uintptr_t)part);
    mv_map_put(&locks.parts, (uintptr_t)part, (void *)kind);
    locks.needs_locks |= kind == (HAS_EXCLUSIVE_EPOCH | HAS_LONG_EPOCH);
}

bool mv_choose_to_skip_lock(const mv_window *window, const mv_target *target) {
    if (!locks.open)
        choose();
    if (is_undecided()) {
        epoch opened = {target, mv_window_part(window, target->rank), mv_process_at(mv_self->id)->file_calls};
        MV_PUSH(locks.open[mv_self->id], opened);
        if (target->lock_type == MPI_LOCK_EXCLUSIVE)
            note_epoch(opened.part, HAS_EXCLUSIVE_EPOCH);
        locks.needs_locks |= ++locks.count > MOST_EPOCHS;
    }
    return locks.branch == SKIPS_LOCKS;
}

void mv_note_conflict(const mv_access *earlier) {
    if (locks.branch == SKIPS_LOCKS && !mv_access_is_past(earlier))
        locks.needs_locks = true;
}

static void review_own_epochs(bool are_long) {
    epochs *own = &locks.open[mv_self->id];
    int kept = 0;
    for (const epoch *each = own->items; each < own->items + own->count; each++) {
        if (!each->target->lock_type)
            continue;
        if (are_long || each->file_calls != mv_process_at(mv_self->id)->file_calls)
            note_epoch(each->part, HAS_LONG_EPOCH);
        else
            own->items[kept++] = *each;
    }
    own->count = kept;
}

void mv_note_unwatched_epochs(void) {
    if (is_undecided())
        review_own_epochs(true);
}

bool mv_insist_on_locks(void) {
    locks.needs_locks |= locks.branch == SKIPS_LOCKS;
    return locks.branch == SKIPS_LOCKS;
}

bool mv_lacks_locks(void) {
    return locks.branch == SKIPS_LOCKS && locks.needs_locks;
}

/* An atomic operation that fetches is not among them: it may poll, and two that only read still order their ranks. */
static bool keeps_epochs_short(mv_function function) {
    static const mv_function calls[] = {MV_FN_PUT,           MV_FN_PUT_C,           MV_FN_GET,
                                        MV_FN_GET_C,         MV_FN_ACCUMULATE,      MV_FN_ACCUMULATE_C,
                                        MV_FN_WIN_UNLOCK,    MV_FN_WIN_UNLOCK_ALL,  MV_FN_WIN_FLUSH,
                                        MV_FN_WIN_FLUSH_ALL, MV_FN_WIN_FLUSH_LOCAL, MV_FN_WIN_FLUSH_LOCAL_ALL,
                                        MV_FN_WIN_SYNC};
    for (size_t i = 0; i < MV_COUNT_OF(calls); i++)
        if (function == calls[i])
            return true;
    return false;
}

int mv_commuting_locks_at_call(void) {
    if (is_undecided()) {
        review_own_epochs(!keeps_epochs_short(mv_self->call->origin.function));
        locks.needs_locks |= mv_has_shared_memory();
    }
    if (!mv_lacks_locks() || mv_path_is_recalling())
        return -1;
    mv_add_backtrack_points(locks.node, TAKES_LOCKS);
    return locks.node;
}

static int count_orders_of_tokens(void) {
    int count = 0;
    for (int i = 0; i < mv_choices.on_path.count; i++) {
        const mv_open_choice *choice = &mv_choices.on_path.items[i];
        const mv_node *node = &mv_search->at->nodes[choice->node];
        const mv_op_record *asker = choice->receive ? choice->receive->partner : NULL;
        count += asker && mv_op_is_for_token(asker) && strstr(mv_origin_name(&asker->origin), "_Win_") &&
                 node->alternatives + node->backtracks > 1;
    }
    return count;
}

void mv_commuting_locks_end(void) {
    if (!mv_lacks_locks() &&
        !(locks.branch == TRIES_LOCKS && is_undecided() && count_orders_of_tokens() >= LEAST_CHOICES))
        return;
    mv_add_backtrack_points(locks.node, locks.branch + 1);
    mv_search->at->depth = locks.node + 1;
    mv_search->first_changed = MV_MIN(mv_search->first_changed, locks.node);
}
