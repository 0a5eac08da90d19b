#include "sim/standstill.h"

#include "host/host.h"
#include "host/mappings.h"
#include "mpi_model/call.h"
#include "runtime/deadlock.h"
#include "runtime/threads.h"
#include "sim/actors.h"

static void add_blocked(mv_finding *finding, const mv_actor *actor, bool *needs_buffering) {
    const mv_rank *rank = actor->rank;
    const mv_wait *wait = mv_wait_of_actor(actor);
    const mv_call *call = actor->thread ? mv_call_of_thread(actor->thread) : rank->call;
    if (actor->thread && (!call || actor->state == MV_BLOCKED)) {
        mv_deadlock_add_thread(finding, actor->thread, actor->state == MV_BLOCKED ? actor->thread->host->purpose : NULL,
                               true);
        return;
    }
    if (!call && mv_is_sharing()) {
        mv_finding_at(finding, rank->id, "is in a loop that only another rank could end, after", &rank->last);
        return;
    }
    mv_pending pending[MV_PENDING_SHOWN];
    int count = 0;
    if (wait && wait->rule == MV_PROBE)
        pending[count++] = mv_pending_of_probe(wait->inbox, wait->pattern);
    for (int i = 0; wait && i < wait->count; i++) {
        if (mv_operation_done(wait->operations[i]) || count++ >= MV_PENDING_SHOWN)
            continue;
        pending[count - 1] = mv_pending_of(wait->operations[i]);
        *needs_buffering |= pending[count - 1].kind == MV_SENDING && pending[count - 1].mode == MV_STANDARD;
    }
    mv_deadlock_add_blocked(finding, rank->id, call ? &call->origin : &rank->last, pending, count);
}

mv_finding *mv_standstill_deadlock(void) {
    mv_finding *finding = mv_deadlock_new();
    bool needs_buffering = false;
    for (const mv_rank *rank = mv_world.ranks; rank < mv_world.ranks + mv_world.setup.size; rank++) {
        const mv_actor *actor = &mv_actors.all[rank->id];
        bool is_finished = mv_rank_has_left_mpi(rank) && (!actor->thread || actor->state == MV_FINALIZING);
        if (!mv_host_is_alive(rank->id) || rank->dead || is_finished)
            mv_deadlock_add_finished(finding, rank);
        else
            for (; actor; actor = actor->sibling)
                add_blocked(finding, actor, &needs_buffering);
    }
    mv_deadlock_blame_threads(finding);
    if (needs_buffering)
        mv_finding_note(finding, "a message of this size is not buffered: its send waits for the receive");
    return finding;
}

void mv_standstill_add_others(mv_finding *finding) {
    int culprit = finding->locations.count ? finding->locations.items[0].rank : -1;
    for (const mv_rank *rank = mv_world.ranks; rank < mv_world.ranks + mv_world.setup.size; rank++) {
        if (rank->id == culprit)
            continue;
        if (rank->dead)
            mv_deadlock_add_finished(finding, rank);
        else if (rank->call)
            mv_finding_at(finding, rank->id, "is in", &rank->call->origin)->aside = true;
        else if (rank->last.function != MV_FN_NONE)
            mv_finding_at(finding, rank->id, "last called", &rank->last)->aside = true;
    }
}
