#include "checker/windows/commuting_locks.h"

#include "checker/windows/shortcuts.h"
#include "host/mappings.h"
#include "host/process.h"
#include "mpi_model/call.h"
#include "rma/window.h"

enum { HAS_EXCLUSIVE_EPOCH = 1, HAS_LONG_EPOCH = 2 };
/* A loop that never has to wait might never end. */
enum { MOST_EPOCHS = 1 << 16 };

/* One that has been short so far. */
typedef struct epoch {
    const mv_target *target;
    const mv_part_of_window *part;
    uint64_t file_calls; /* of its rank, before it */
} epoch;

typedef MV_ARRAY(epoch) epochs;

static struct {
    epochs *open; /* of each rank; NULL until there is one */
    int count;
    mv_map parts; /* what epochs each has had */
} locks;

static mv_shortcut *const shortcut = &mv_shortcuts[MV_SKIPS_LOCKS];

void mv_commuting_locks_begin(void) {
    locks = (__typeof__(locks)){0};
}

static bool is_undecided(void) {
    return locks.open && shortcut->is_open && !shortcut->has_failed;
}

static void note_epoch(const mv_part_of_window *part, uintptr_t kind) {
    kind |= (uintptr_t)mv_map_get(&locks.parts, (uintptr_t)part);
    mv_map_put(&locks.parts, (uintptr_t)part, (void *)kind);
    shortcut->may_help |= kind == HAS_EXCLUSIVE_EPOCH;
    shortcut->has_failed |= kind == (HAS_EXCLUSIVE_EPOCH | HAS_LONG_EPOCH);
}

bool mv_choose_to_skip_lock(const mv_window *window, const mv_target *target) {
    mv_choose_shortcut(shortcut);
    locks.open = locks.open ? locks.open : MV_PER_RANK(epochs);
    if (is_undecided()) {
        epoch opened = {target, mv_window_part(window, target->rank), mv_process_at(mv_self->id)->file_calls};
        MV_PUSH(locks.open[mv_self->id], opened);
        if (target->lock_type == MPI_LOCK_EXCLUSIVE)
            note_epoch(opened.part, HAS_EXCLUSIVE_EPOCH);
        shortcut->has_failed |= ++locks.count > MOST_EPOCHS;
    }
    return shortcut->is_taken;
}

void mv_note_conflict(const mv_access *earlier) {
    if (shortcut->is_taken && !mv_access_is_past(earlier))
        shortcut->has_failed = true;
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

void mv_commuting_locks_at_call(void) {
    if (!is_undecided())
        return;
    review_own_epochs(!keeps_epochs_short(mv_self->call->origin.function));
    shortcut->has_failed |= mv_has_shared_memory();
}
