#include "checker/explore/spawns.h"

#include "checker/explore/again.h"
#include "checker/explore/choices.h"
#include "checker/inject/deaths.h"
#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/state.h"
#include "host/host.h"
#include "wire/spawning.h"

mv_setup mv_spawns_begin(void) {
    mv_setup setup = mv_settings.setup;
    int more = mv_settings.replays ? MV_MOST_SPAWNED_IN_CHECK : mv_search->room_to_spawn;
    if (mv_settings.replays)
        mv_alloc_forgo_reset();
    setup.room += more;
    mv_host_make_room(more);
    return setup;
}

static bool are_free(int first, int count) {
    if (first < mv_world.setup.launched || first > mv_world.setup.room - count)
        return false;
    for (int process = first; process < first + count; process++)
        if (mv_world.ranks[process].cohort)
            return false;
    return true;
}

int mv_number_processes(int count) {
    const mv_line *line = mv_schedule_line(MV_LINE_SPAWN, mv_self->id, mv_self->spawns);
    bool is_stated = line && line->values.items[1] == count && are_free(line->values.items[0], count);
    int first = is_stated ? line->values.items[0] : MV_MAX(mv_world.setup.size, mv_schedule_processes());
    int needed = first + count - mv_world.setup.launched;
    if (needed > MV_MOST_SPAWNED_IN_CHECK)
        return -1;
    if (first + count > mv_world.setup.room) {
        mv_search->room_to_spawn = MV_MIN(2 * needed, MV_MOST_SPAWNED_IN_CHECK);
        mv_run_again();
    }
    for (mv_thread *unborn = &mv_run.threads[mv_world.setup.size]; unborn < &mv_run.threads[first]; unborn++) {
        unborn->first = unborn->last = MV_NEVER;
        unborn->ended = true;
    }
    mv_trace_step(mv_self->id);
    return first;
}

void mv_start_process(mv_rank *rank) {
    mv_thread *thread = &mv_run.threads[rank->id];
    *thread = (mv_thread){.keeps_order = mv_settings.replays && !mv_schedule_line(MV_LINE_UNORDERED, rank->id, 0)};
    thread->first = thread->last = mv_event_new();
    mv_event_add_cause(mv_run.threads[mv_self->id].last);
    mv_deaths_choose_for(rank->id);
    mv_make_runnable(rank->id);
}
