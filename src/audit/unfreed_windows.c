/* Windows that are not freed. Finalizing closes no epoch and need not wait for the others, so without MPI_Win_free
 * nothing keeps a member's memory there for those who access it under a lock. */
#include "mpi_model/driver.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"
#include "rma/epochs.h"

static void report_open_epoch(const mv_call *call, const mv_window *window, bool only_warns) {
    if (!mv_epoch_closer(window))
        return;
    const mv_part_of_window *part = mv_window_part(window, window->comm->rank);
    mv_finding *finding = mv_finding_new(MV_RMA_EPOCH, "rank %d calls %s while an epoch of a window is still open",
                                         call->rank->id, mv_origin_name(&call->origin));
    finding->warning = only_warns;
    mv_finding_at(finding, call->rank->id, "has opened it in",
                  part->is_exposed ? &part->post.origin : &window->accessing);
    mv_finding_at(finding, call->rank->id, "calls", &call->origin)->aside = true;
    mv_finding_help(finding, "close it with %s, and then call MPI_Win_free", mv_epoch_closer(window));
    mv_finding_report(finding);
}

static mv_finding *finding_of_late_access(int rank, const mv_origin *operation, int target, const mv_origin *finalize) {
    mv_finding *finding = mv_finding_new(MV_RMA_EPOCH, "rank %d may access the window of rank %d after that rank's %s",
                                         rank, target, mv_origin_name(finalize));
    mv_finding_at(finding, rank, "calls", operation);
    mv_finding_at(finding, target, "has not freed the window before", finalize);
    mv_finding_help(finding, "call MPI_Win_free on every rank first; it waits until all are done with the window");
    return finding;
}

static void audit_guests(const mv_call *call, const mv_part_of_window *part) {
    for (int i = 0; i < part->guests.count; i++) {
        const mv_target *guest = part->guests.items[i];
        if (!mv_the_driver.ordering->is_past(guest->latest.moment)) {
            mv_finding_report(
                finding_of_late_access(guest->latest.by->id, &guest->latest.origin, call->rank->id, &call->origin));
            return;
        }
    }
}

static void inspect_windows(const mv_call *call, bool only_warns) {
    const mv_handles *handles = &call->rank->handles;
    for (uint32_t i = 0; handles->count > 0 && i < handles->capacity; i++) {
        if (!handles->slots[i] || mv_handle_kind(handles->slots[i]->handle) != MV_KIND_WINDOW || mv_world.has_faults)
            continue;
        const mv_window *window = (const mv_window *)handles->slots[i];
        report_open_epoch(call, window, only_warns);
        audit_guests(call, mv_window_part(window, window->comm->rank));
    }
}

static void report_windows(const mv_call *call) {
    inspect_windows(call, false);
}

static void note_guest(const mv_call *call, mv_window *window, int rank, const mv_data *remote, bool fetches) {
    (void)remote;
    const mv_rank *owner = mv_window_rank(window, rank);
    mv_target *target = owner != call->rank ? mv_window_target(window, rank) : NULL;
    if (!target || !target->lock_type)
        return;
    if (mv_rank_has_left_mpi(owner)) {
        mv_finding_report(finding_of_late_access(call->rank->id, &call->origin, owner->id, &owner->last));
        if (fetches)
            mv_the_driver.halt();
        return;
    }
    if (!target->latest.by)
        MV_PUSH(mv_window_part(window, rank)->guests, target);
    target->latest.by = call->rank;
    target->latest.moment = mv_the_driver.ordering->moment();
    target->latest.origin = call->origin;
}

const mv_observer mv_unfreed_window_rule = {.finalizing = report_windows, .issuing = note_guest};

static void warn_of_windows(const mv_call *call) {
    inspect_windows(call, true);
}

static void halt_at_missed_target(const mv_call *call, const mv_rank *target) {
    if (mv_rank_has_left_mpi(target))
        mv_finding_halt(finding_of_late_access(mv_self->id, &call->origin, target->id, &target->last));
    mv_finding *finding = mv_finding_new(MV_RMA_EPOCH, "rank %d accesses the window of rank %d, which has exited",
                                         mv_self->id, target->id);
    mv_finding_at(finding, mv_self->id, "calls", &call->origin);
    mv_finding_at(finding, target->id, "last called", &target->last)->aside = true;
    mv_finding_halt(finding);
}

/* Real libraries may let an open epoch pass, and fail only on an access that does come too late. */
const mv_observer mv_lenient_unfreed_window_rule = {.finalizing = warn_of_windows,
                                                    .missed_target = halt_at_missed_target};
