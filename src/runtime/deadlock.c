#include "runtime/deadlock.h"

#include "base/text.h"
#include "mpi_model/call.h"
#include "mpi_model/failure.h"
#include "mpi_model/inbox.h"
#include "mpi_model/meeting.h"
#include "rma/window.h"
#include "wire/catalogue.h"

mv_finding *mv_deadlock_new(void) {
    mv_finding *finding = MV_NEW(mv_finding);
    finding->kind = MV_DEADLOCK;
    return finding;
}

static const char *in_words(const mv_pending *pending) {
    if (pending->purpose)
        return pending->purpose;
    switch (pending->kind) {
    case MV_SENDING:
        return mv_format("for rank %d to receive its message", pending->peer);
    case MV_RECEIVING:
        return pending->peer == MPI_ANY_SOURCE ? "for a message that no rank sends"
                                               : mv_format("for a message that rank %d does not send", pending->peer);
    case MV_COLLECTIVE:
        return pending->peer < 0 ? "in a collective that the ranks do not call alike"
                                 : mv_format("in a collective that rank %d does not enter", pending->peer);
    default:
        return "for a generalized request that it does not complete";
    }
}

static const char *remark_on(const mv_pending *pending) {
    return mv_format("it waits %s%s%s", in_words(pending), pending->hint ? "; " : "",
                     pending->hint ? pending->hint : "");
}

static const mv_window *window_of(int rank, const mv_origin *call) {
    const mv_signature_of_call *signature = &mv_functions[call->function];
    for (int i = 0; i < signature->argument_count; i++)
        if (signature->arguments[i].show == MV_SHOW_HANDLE && mv_handle_kind((int)call->arguments[i]) == MV_KIND_WINDOW)
            return mv_handles_find(&mv_world.ranks[rank].handles, MV_KIND_WINDOW, (int)call->arguments[i]);
    return NULL;
}

/* A death does reach collectives and receives. It does not reach a wait for a lock, or for a change of memory. */
static bool may_have_missed_fault(int rank, const mv_origin *call, const mv_pending *pending, int count) {
    if (!mv_functions[call->function].fragile || mv_world.severed.count > 0)
        return mv_functions[call->function].fragile;
    if (count > 0 && (pending->kind == MV_COLLECTIVE || pending->kind == MV_RECEIVING))
        return false;
    const mv_window *window = window_of(rank, call);
    return window ? mv_context_is_faulty(window->comm->context) : mv_world.dead.count > 0;
}

void mv_deadlock_add_blocked(mv_finding *finding, int rank, const mv_origin *call, const mv_pending *pending,
                             int count) {
    if (!finding->message && count > 0)
        finding->message = mv_format("rank %d waits for ever %s", rank, in_words(pending));
    if (mv_world.has_faults && may_have_missed_fault(rank, call, pending, count)) {
        finding->kind = MV_UNSUPPORTED;
        finding->message = mv_format("mpiverse does not model how a fault reaches %s", mv_origin_name(call));
    }
    int at = finding->locations.count, shown = MV_MIN(count, MV_PENDING_SHOWN);
    mv_finding_at(finding, rank, mv_functions[call->function].poll ? "spins on" : "is blocked in", call);
    for (int i = 0; i < shown; i++) {
        if (pending[i].origin)
            mv_finding_at(finding, rank, MV_STATE_OF_AWAITED, pending[i].origin)->aside = true;
        mv_location *place = &finding->locations.items[pending[i].origin ? finding->locations.count - 1 : at];
        place->remark =
            place->remark ? mv_format("%s, and %s", place->remark, in_words(&pending[i])) : remark_on(&pending[i]);
    }
    if (count > shown)
        finding->locations.items[at].remark = mv_format("%d of its requests are incomplete", count);
}

void mv_deadlock_add_finished(mv_finding *finding, const mv_rank *rank) {
    bool finalized = mv_rank_has_left_mpi(rank);
    if (rank->dead) {
        mv_finding_at(finding, rank->id, rank->call ? "has died in" : "has died",
                      rank->call ? &rank->call->origin : NULL)
            ->aside = true;
        return;
    }
    mv_finding_at(finding, rank->id, finalized ? "can send nothing more after" : "has exited without MPI_Finalize",
                  finalized ? &rank->last : NULL)
        ->aside = true;
}

mv_pending mv_pending_of_probe(const mv_inbox *inbox, mv_envelope pattern) {
    mv_pending pending = {.kind = MV_RECEIVING, .peer = pattern.source};
    if (pattern.source != MPI_ANY_SOURCE)
        pending.peer = mv_process_of(mv_group_process(inbox->senders, pattern.source));
    const mv_message *waiting = mv_inbox_next_message(inbox, NULL);
    if (waiting && !mv_pattern_fits(pattern, waiting->envelope))
        pending.hint =
            mv_format("one with source %d and tag %d has arrived", waiting->envelope.source, waiting->envelope.tag);
    return pending;
}

static int first_absent(const mv_meeting *meeting) {
    for (int member = 0; member < meeting->context->member_count; member++)
        if (!meeting->present[member] && !mv_world.ranks[mv_context_process(meeting->context, member)].dead)
            return mv_context_process(meeting->context, member);
    return -1;
}

mv_pending mv_pending_of(const mv_operation *operation) {
    mv_pending pending = {.kind = operation->kind};
    if (operation->kind == MV_RECEIVING) {
        pending = mv_pending_of_probe(operation->receive->inbox, operation->receive->pattern);
    } else if (operation->kind == MV_SENDING) {
        pending.peer = operation->message->inbox->owner->id;
        pending.mode = operation->message->mode;
    } else if (operation->kind == MV_COLLECTIVE) {
        pending.peer = first_absent(operation->meeting);
    }
    pending.origin = operation->blocking && pending.mode != MV_BUFFERED ? NULL : operation->origin;
    pending.purpose = operation->purpose;
    pending.hint = pending.purpose ? NULL : pending.hint;
    return pending;
}
