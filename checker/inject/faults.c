#include "checker/inject/faults.h"

#include "checker/schedule/schedule.h"
#include "checker/state.h"
#include "checker/strategy/depth_first.h"
#include "checker/strategy/strategies.h"

enum { ONE_HELD_IN = 4 };

mv_threats mv_threats_in(const mv_prefix *prefix, int rank, const mv_exposure *exposure) {
    mv_threats found = 0;
    for (int i = 0; i < mv_run.deaths.count; i++) {
        const mv_death *death = &mv_run.deaths.items[i];
        if (mv_fault_strikes(death->rank, &mv_world.ranks[rank], exposure) &&
            (prefix ? mv_prefix_holds(prefix, death->event) : mv_world.ranks[death->rank].dead))
            found |= (mv_threats)2 << i;
    }
    for (int i = 0; i < mv_run.revocations.count; i++)
        if (mv_revocation_strikes(mv_run.revocations.items[i].context, exposure) &&
            (!prefix || mv_prefix_holds(prefix, mv_run.revocations.items[i].event)))
            return found | MV_REVOKED;
    return found;
}

mv_threats mv_threats_now(int rank, const mv_exposure *exposure) {
    return mv_threats_in(NULL, rank, exposure);
}

static mv_exposure exposure_of(const mv_prefix *prefix, const mv_op_record *op) {
    mv_exposure exposure = op->exposure;
    if (op->kind == MV_RECEIVING && mv_has_happened(prefix, op->matched))
        exposure.peer = op->partner->rank;
    return exposure;
}

static bool outlasts_deaths(const mv_op_record *op, const mv_exposure *exposure) {
    return mv_fault_only_interrupts(0, exposure, op->blocking);
}

mv_threats mv_threats_to_op(const mv_prefix *prefix, const mv_op_record *op) {
    if (!mv_run_has_faults())
        return 0;
    mv_exposure exposure = exposure_of(prefix, op);
    return mv_threats_in(prefix, op->rank, &exposure) & (outlasts_deaths(op, &exposure) ? MV_REVOKED : ~(mv_threats)0);
}

mv_threats mv_interruptions_of(const mv_prefix *prefix, const mv_entry *entry) {
    const mv_op_record *op = entry->op;
    if (mv_run.deaths.count == 0 || !op || (!prefix && op->done != MV_NEVER) || mv_has_happened(prefix, op->resolved))
        return 0;
    mv_exposure exposure = exposure_of(prefix, op);
    exposure.acknowledged = entry->acknowledged;
    if (op->interruptions >= MV_MOST_INTERRUPTIONS && mv_threats_in(prefix, op->rank, &exposure) & MV_REVOKED)
        return 0; /* news of the revocation arrives in the end */
    return outlasts_deaths(op, &exposure) ? mv_threats_in(prefix, op->rank, &exposure) & ~(mv_threats)MV_REVOKED : 0;
}

mv_threats mv_interruptions_of_op(const mv_prefix *prefix, const mv_op_record *op) {
    return mv_interruptions_of(prefix, &(mv_entry){.op = (mv_op_record *)op, .acknowledged = op->acknowledged});
}

int mv_fault_of(mv_threats threats) {
    return threats & MV_REVOKED ? MV_REVOCATION : mv_run.deaths.items[__builtin_ctzll(threats) - 1].rank;
}

mv_threats mv_threat_of(int fault) {
    for (int i = 0; i < mv_run.deaths.count; i++)
        if (mv_run.deaths.items[i].rank == fault)
            return (mv_threats)2 << i;
    return fault == MV_REVOCATION ? MV_REVOKED : 0;
}

int mv_event_of_fault(int fault, const mv_exposure *exposure) {
    if (fault != MV_REVOCATION)
        return mv_run.deaths.items[__builtin_ctzll(mv_threat_of(fault)) - 1].event;
    for (int i = 0; i < mv_run.revocations.count; i++)
        if (mv_revocation_strikes(mv_run.revocations.items[i].context, exposure))
            return mv_run.revocations.items[i].news;
    return MV_NEVER;
}

/* All revocations of a communicator are one fault. Which of them a failure follows is then open. */
void mv_note_revocation(mv_context *context) {
    int event = mv_trace_step(mv_self->id),
        news = mv_event_of_fault(MV_REVOCATION, &(mv_exposure){context, .revocable = true});
    if (news == MV_NEVER) {
        news = mv_event_new();
        mv_event_add_cause(event);
        context->references++;
    } else {
        mv_events.events.items[news].has_other_causes = true;
    }
    mv_run.threads[mv_self->id].deeds++;
    MV_PUSH(mv_run.revocations, (mv_revocation){context, event, news});
}

void mv_choose_to_hold(mv_op_record *op) {
    if (!(mv_search->at->revokes || mv_run.victim_count > 0) || op->exposure.peer == MV_NO_PEER ||
        mv_op_is_for_token(op))
        return;
    int odds = mv_threats_to_op(NULL, op) ? ONE_HELD_IN : 0;
    mv_decision made = mv_choose((mv_choice){MV_CHOICE_INJECTION, 1, odds, .signature = mv_run.shape});
    op->hold_node = made.node;
    op->held = made.branch || mv_schedule_says_abandoned(op);
    op->operation->holds += op->held;
    if (op->held)
        MV_PUSH(mv_run.set_aside, op);
}

void mv_blame(mv_wait_record *wait, int fault) {
    wait->fault = fault;
    wait->has_blamed = true;
    for (mv_entry *entry = wait->entries; entry < wait->entries + wait->count; entry++)
        if (entry->interrupted & mv_threat_of(fault))
            entry->fault = fault;
}

void mv_abandon(mv_op_record *op, int fault) {
    mv_trace_abandon(op, fault, mv_event_of_fault(fault, &op->exposure));
    mv_operation_abandon(op->operation, fault);
}

/* A death is not let loose on an operation whose handler is fatal; a revocation is the program's own doing. */
static void hold_ops_racing_with(int fault, const mv_context *context, int event) {
    mv_past_begin();
    mv_past_add(event, 0);
    for (int i = 0; i < mv_run.ops.count; i++) {
        const mv_op_record *op = mv_run.ops.items[i];
        mv_exposure exposure = exposure_of(NULL, op);
        if (op->hold_node < 0 || op->done == MV_NEVER || op->abandoned || mv_past_holds(op->observed))
            continue;
        if (fault == MV_REVOCATION ? op->awaited && mv_revocation_strikes(context, &exposure)
                                   : op->tolerated && !outlasts_deaths(op, &exposure) &&
                                         mv_fault_strikes(fault, &mv_world.ranks[op->rank], &exposure))
            mv_add_backtrack_points(op->hold_node, !mv_run.threads[op->rank].is_victim || op->observed != MV_NEVER);
    }
}

void mv_find_ops_to_hold(void) {
    for (const mv_death *death = mv_run.deaths.items; death < mv_run.deaths.items + mv_run.deaths.count; death++)
        hold_ops_racing_with(death->rank, NULL, death->event);
    for (int i = 0; i < mv_run.revocations.count; i++)
        hold_ops_racing_with(MV_REVOCATION, mv_run.revocations.items[i].context, mv_run.revocations.items[i].event);
}
