#include "sim/flow_control.h"

#include "host/host.h"
#include "runtime/backlog.h"
#include "runtime/limits.h"
#include "sim/activities.h"
#include "sim/actors.h"

enum { BYTES_OF_A_MESSAGE = 600, MOST_IDLE_STEPS = 1024 };

static struct {
    size_t bound;
    size_t bytes_seen;
    int idle_steps; /* of time, in which no message has moved or been matched */
} control;

void mv_flow_control_start(void) {
    mv_backlog_begin(BYTES_OF_A_MESSAGE);
}

void mv_flow_control_at_call(void) {
    if (mv_backlog_bytes() <= control.bound || mv_host_is_visiting())
        return;
    control.bound = mv_limits_room_for_messages();
    if (!mv_backlog_holds_self(control.bound))
        return;
    double start = mv_actors.now;
    mv_actor_suspend(MV_HELD);
    mv_actor_self()->mpi_seconds += mv_actors.now - start;
}

bool mv_flow_control_release(bool is_still) {
    if (!mv_backlog_holds_any())
        return false;
    bool is_idle = control.bytes_seen == mv_backlog_bytes() && !mv_activities_are_under_way();
    control.idle_steps = is_idle ? control.idle_steps + 1 : 0;
    control.bytes_seen = mv_backlog_bytes();
    if (!is_still && control.idle_steps < MOST_IDLE_STEPS && mv_backlog_bytes() > control.bound / 4 * 3)
        return false;
    for (mv_actor *each = &mv_actors.all[mv_backlog_release()]; each; each = each->sibling)
        if (each->state == MV_HELD)
            mv_actor_make_runnable(each);
    return true;
}
