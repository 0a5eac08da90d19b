#include "checker/inject/delays.h"

#include "checker/schedule/schedule.h"
#include "checker/spin/memory.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"
#include "mpi_model/call.h"

bool mv_choose_to_delay(int *ticket) {
    const mv_thread *thread = &mv_run.threads[mv_self->id];
    if (mv_run.delay)
        return false;
    mv_decision made = mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, .signature = mv_run.shape});
    bool delays = made.branch || mv_schedule_says_delay(mv_self->id);
    *ticket = made.node + 1;
    if (delays)
        mv_run.delay =
            mv_copy(&(mv_delay){mv_self->id, thread->ops, thread->last, mv_self->call->origin}, sizeof(mv_delay));
    return delays;
}

/* The bound holds even so: the operation could also take effect between the two places, or together with another. */
void mv_note_overtaken(int ticket) {
    mv_add_backtrack_points(ticket - 1, 1);
    mv_memory_leaves_order_open();
}
