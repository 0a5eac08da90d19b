#include "checker/files/glimpses.h"

#include "base/hash.h"
#include "base/kernel.h"
#include "checker/files/turns.h"
#include "checker/state.h"
#include "host/process.h"

#include <string.h>
#include <sys/wait.h>

/* What any use of a name sees; what a command may look at; and the locks of all files. */
typedef enum aspect { STATUS, WHOLE, LOCKS } aspect;

typedef struct history {
    mv_map latest[2]; /* by rank: its looks, and its changes */
} history;

static struct {
    mv_map histories;
    bool has_race;
} seen;

void mv_glimpses_begin(void) {
    seen = (__typeof__(seen)){0};
}

static bool has_child_left(const mv_process *process) {
    siginfo_t info;
    for (int i = 0; i < process->children.count; i++)
        if (MV_KERNEL(waitid, P_PID, process->children.items[i], &info, WEXITED | WNOHANG | WNOWAIT, NULL) == 0)
            return true;
    return false;
}

/* Nothing is known of a command that its rank has not waited for. */
void mv_glimpses_end(void) {
    for (int rank = 0; mv_layer.is_made && mv_world.setup.size > 1 && rank < mv_world.setup.size; rank++)
        mv_search->totals.bounds |= has_child_left(mv_process_at(rank)) ? MV_BOUND_REPLAYS : 0;
}

static void note(const mv_file_place *place, aspect of, const char *path, size_t length, bool changes) {
    if (seen.has_race)
        return;
    uint64_t key = mv_hash_bytes(of, path, length);
    history *past = mv_map_get(&seen.histories, key);
    if (!past)
        mv_map_put(&seen.histories, key, past = MV_NEW(history));
    const mv_map *others = &past->latest[!changes];
    for (uint32_t i = 0; i < others->capacity && !seen.has_race; i++)
        seen.has_race = others->slots[i].value && !mv_are_ordered(others->slots[i].value, place);
    if (seen.has_race)
        mv_want_turns(MV_UPWARDS | MV_DOWNWARDS);
    mv_map_put(&past->latest[changes], (uint64_t)place->rank, (void *)place);
}

static bool changes_entry(const mv_file_use *use) {
    return use->kind == MV_REPLACEMENT || use->kind == (use->existed ? MV_REMOVAL : MV_CREATION);
}

void mv_glimpse_of_use(const mv_file_place *place, const mv_file_use *use) {
    const char *path = use->path, *slash = strrchr(path, '/');
    size_t length = strlen(path), folder = slash ? (size_t)(slash - path) : 0;
    bool changes = changes_entry(use) || use->sets_status || (use->kind >= MV_WRITE && use->kind != MV_BIRTH);
    if (use->kind <= MV_LISTING) {
        note(place, STATUS, path, length, false);
        note(place, STATUS, path, folder, false);
    }
    if (use->is_glimpse)
        note(place, changes ? STATUS : WHOLE, path, length, changes);
    if (changes)
        note(place, WHOLE, path, length, true);
    if (changes_entry(use))
        note(place, WHOLE, path, folder, true);
}

void mv_glimpse_of_locks(const mv_file_place *place, bool changes) {
    note(place, LOCKS, "", 0, changes);
}
