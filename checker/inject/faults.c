#include "checker/inject/faults.h"

#include "checker/strategy/path.h"
#include "checker/schedule/schedule.h"
#include "checker/settings.h"

enum { ONE_HELD_IN = 4 };

mv_threats mv_threats_in(const mv_part *part, int rank, const mv_exposure *exposure) {
    mv_threats found = 0;
    for (int i = 0; i < mv_run.deaths.count; i++) {
        const mv_death *death = &mv_run.deaths.items[i];
        if (mv_fault_strikes(death->rank, &mv_world.ranks[rank], exposure) &&
            (part ? mv_part_holds(part, death->event) : mv_world.ranks[death->rank].dead))
            found |= (mv_threats)2 << i;
    }
    for (int i = 0; exposure->revocable && i < mv_run.revocations.count; i++)
        if (mv_run.revocations.items[i].context == exposure->context &&
            (!part || mv_part_holds(part, mv_run.revocations.items[i].event)))
            return found | MV_REVOKED;
    return found;
}

mv_threats mv_threats_now(int rank, const mv_exposure *exposure) {
    return mv_threats_in(NULL, rank, exposure);
}

static bool has_happened(const mv_part *part, int event) {
    return part ? mv_part_holds(part, event) : event != MV_NEVER;
}

static mv_exposure exposure_of(const mv_part *part, const mv_act *act) {
    mv_exposure exposure = act->exposure;
    if (act->kind == MV_RECEIVING && has_happened(part, act->matched))
        exposure.peer = act->partner->rank;
    return exposure;
}

static bool outlasts_deaths(const mv_act *act, const mv_exposure *exposure) {
    return mv_fault_only_interrupts(0, exposure, act->blocking);
}

mv_threats mv_threats_to_act(const mv_part *part, const mv_act *act) {
    if (!mv_run_has_faults())
        return 0;
    mv_exposure exposure = exposure_of(part, act);
    return mv_threats_in(part, act->rank, &exposure) & (outlasts_deaths(act, &exposure) ? MV_REVOKED : ~(mv_threats)0);
}

mv_threats mv_interruptions_of(const mv_part *part, const mv_entry *entry) {
    const mv_act *act = entry->act;
    if (mv_run.deaths.count == 0 || !act || (!part && act->done != MV_NEVER) || has_happened(part, act->resolved))
        return 0;
    mv_exposure exposure = exposure_of(part, act);
    exposure.acknowledged = entry->acknowledged;
    if (act->interruptions >= MV_MOST_INTERRUPTIONS && mv_threats_in(part, act->rank, &exposure) & MV_REVOKED)
        return 0; /* news of the revocation arrives in the end */
    return outlasts_deaths(act, &exposure) ? mv_threats_in(part, act->rank, &exposure) & ~(mv_threats)MV_REVOKED : 0;
}

mv_threats mv_interruptions_of_act(const mv_part *part, const mv_act *act) {
    return mv_interruptions_of(part, &(mv_entry){.act = (mv_act *)act, .acknowledged = act->acknowledged});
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

int mv_event_of_fault(int fault, const mv_context *context) {
    if (fault != MV_REVOCATION)
        return mv_run.deaths.items[__builtin_ctzll(mv_threat_of(fault)) - 1].event;
    for (int i = 0; i < mv_run.revocations.count; i++)
        if (mv_run.revocations.items[i].context == context)
            return mv_run.revocations.items[i].news;
    return MV_NEVER;
}

/* All revocations of a communicator are one fault. Which of them a failure follows is then open. */
void mv_note_revocation(mv_context *context) {
    int event = mv_trace_step(mv_self->id), news = mv_event_of_fault(MV_REVOCATION, context);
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

void mv_choose_to_hold(mv_act *act) {
    if (!(mv_search->at->revokes || mv_run.victim_count > 0) || act->exposure.peer == MV_NO_PEER ||
        mv_act_is_for_token(act))
        return;
    if (mv_settings.replays)
        act->held = mv_script_says_abandoned(act);
    else if (mv_path_walk() == MV_AT_RANDOM)
        act->held = mv_threats_to_act(NULL, act) && mv_path_draw(ONE_HELD_IN) == 0;
    else
        act->held = mv_path_branch_rarely(mv_run.shape, &act->hold_node);
    act->operation->holds += act->held;
    if (act->held)
        MV_PUSH(mv_run.set_aside, act);
}

void mv_abandon(mv_act *act, int fault) {
    mv_trace_abandon(act, fault, mv_event_of_fault(fault, act->exposure.context));
    mv_operation_abandon(act->operation, fault);
}

/* A death is not let loose on an operation whose handler is fatal; a revocation is the program's own doing. */
static void hold_acts_racing_with(int fault, const mv_context *context, int event) {
    mv_past_begin();
    mv_past_add(event, 0);
    for (int i = 0; i < mv_run.acts.count; i++) {
        const mv_act *act = mv_run.acts.items[i];
        mv_exposure exposure = exposure_of(NULL, act);
        if (act->hold_node < 0 || act->done == MV_NEVER || act->abandoned || mv_past_holds(act->observed))
            continue;
        if (fault == MV_REVOCATION ? act->awaited && exposure.context == context
                                   : act->tolerated && !outlasts_deaths(act, &exposure) &&
                                         mv_fault_strikes(fault, &mv_world.ranks[act->rank], &exposure))
            mv_search->nodes[act->hold_node].has_late |=
                !mv_run.threads[act->rank].is_victim || act->observed != MV_NEVER;
    }
}

void mv_find_acts_to_hold(void) {
    for (const mv_death *death = mv_run.deaths.items; death < mv_run.deaths.items + mv_run.deaths.count; death++)
        hold_acts_racing_with(death->rank, NULL, death->event);
    for (int i = 0; i < mv_run.revocations.count; i++)
        hold_acts_racing_with(MV_REVOCATION, mv_run.revocations.items[i].context, mv_run.revocations.items[i].event);
}
