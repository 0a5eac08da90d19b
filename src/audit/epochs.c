/* Epochs of different kinds do not overlap on one window. */
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"
#include "rma/window.h"

static void audit_exposure(const mv_window *window, int rank) {
    const mv_part_of_window *part = mv_window_part(window, rank);
    if (!part->is_exposed || part->lockers == 0)
        return;
    mv_finding *finding = mv_finding_new(MV_RMA_EPOCH, "rank %d's window is locked and exposed at once",
                                         mv_window_rank(window, rank)->id);
    mv_finding_at(finding, mv_self->id, "calls", &mv_self->call->origin);
    mv_finding_help(finding, "keep locks apart from MPI_Win_post and MPI_Win_wait, with a barrier or a message");
    mv_finding_report(finding);
}

static void warn_of_intruder(const mv_call *call, const mv_window *window, int assertions) {
    if (!window->intruder || assertions & MPI_MODE_NOPRECEDE)
        return;
    mv_finding *finding = mv_finding_new(MV_RMA_EPOCH, "rank %d has another epoch between two fences", call->rank->id);
    finding->warning = true;
    mv_finding_at(finding, call->rank->id, "communicates under a lock or MPI_Win_start in", window->intruder);
    mv_finding_at(finding, call->rank->id, "then calls", &call->origin);
    mv_finding_note(finding, "by the letter of the standard that makes two epochs overlap; MPICH accepts it");
    mv_finding_help(finding, "give the first fence MPI_MODE_NOSUCCEED, or the second MPI_MODE_NOPRECEDE");
    mv_finding_report(finding);
}

const mv_observer mv_epoch_rule = {.epoch_opened = audit_exposure, .fencing = warn_of_intruder};
