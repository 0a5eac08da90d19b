#include "checker/inject/delays.h"

#include "checker/schedule/schedule.h"
#include "checker/settings.h"
#include "checker/spin/memory.h"
#include "checker/strategy/path.h"
#include "mpi_model/call.h"

bool mv_choose_to_delay(int *ticket) {
    const mv_thread *thread = &mv_run.threads[mv_self->id];
    int node = -1;
    if (mv_run.delay)
        return false;
    bool delays =
        mv_settings.replays ? mv_schedule_says_delay(mv_self->id) : mv_path_branch_rarely(mv_run.shape, &node);
    *ticket = node + 1;
    if (delays)
        mv_run.delay =
            mv_copy(&(mv_delay){mv_self->id, thread->ops, thread->last, mv_self->call->origin}, sizeof(mv_delay));
    return delays;
}

/* The bound holds even so: the operation could also take effect between the two places, or together with another. */
void mv_note_overtaken(int ticket) {
    if (ticket > 0)
        mv_search->nodes[ticket - 1].has_backtrack = true;
    mv_memory_leaves_order_open();
}
