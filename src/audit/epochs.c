/* Epochs of different kinds do not overlap on one window. */
#include "audit/order.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"
#include "rma/locks.h"

static void report_overlap(const mv_window *window, int member, const mv_rank *other, const mv_origin *opener,
                           bool is_open) {
    mv_finding *finding = mv_finding_new(MV_RMA_EPOCH, "rank %d's window %s locked and exposed at once",
                                         mv_window_rank(window, member)->id, is_open ? "is" : "may be");
    mv_finding_at(finding, mv_self->id, "calls", &mv_self->call->origin);
    mv_location *earlier = mv_finding_at(finding, other->id, "has called", opener);
    earlier->remark = is_open ? "this epoch is still open" : "nothing orders the end of this epoch before the other";
    earlier->aside = true;
    mv_finding_help(finding, "keep locks apart from MPI_Win_post and MPI_Win_wait, with a barrier or a message");
    mv_finding_report(finding);
}

static void audit_lock(const mv_window *window, const mv_target *target) {
    const mv_part_of_window *part = mv_window_part(window, target->rank);
    const mv_rank *owner = mv_window_rank(window, target->rank);
    if (part->is_exposed ||
        (part->post.count > 0 && owner != mv_self && !mv_the_driver.ordering->is_past(part->waited.moment) &&
         !mv_order_follows_point((mv_point){owner->id, part->waited.moment, part->waited.tick})))
        report_overlap(window, target->rank, owner, &part->post.origin, part->is_exposed);
}

static void audit_post(const mv_window *window, int assertions) {
    (void)assertions;
    int member = window->comm->rank;
    const mv_target *own = mv_map_get(&window->by_rank, (uint64_t)member);
    const mv_lock_claim *claim =
        own && own->claim ? own->claim : mv_lock_rival(mv_window_part(window, member), true, MV_ANY_CLAIM);
    if (claim &&
        !(claim->is_over && mv_order_follows_point((mv_point){claim->rank->id, claim->ended, claim->end_tick})))
        report_overlap(window, member, claim->rank, claim->origin, !claim->is_over);
}

/* A fence that ends an epoch is seldom meant to open the next as well, but any other can have no other purpose. */
static void report_intruder(const mv_call *call, const mv_window *window, int assertions) {
    if (!window->intruder || assertions & MPI_MODE_NOPRECEDE)
        return;
    mv_finding *finding = mv_finding_new(MV_RMA_EPOCH, "rank %d has another epoch between two fences", call->rank->id);
    finding->warning = !window->fence_only_opens;
    mv_finding_at(finding, call->rank->id, "communicates under a lock or MPI_Win_start in", window->intruder);
    if (window->fence_only_opens)
        mv_finding_at(finding, call->rank->id, "has opened an epoch before with",
                      &mv_window_fence(window, window->comm->rank)->origin);
    mv_finding_at(finding, call->rank->id, "then calls", &call->origin);
    mv_finding_note(finding, finding->warning
                                 ? "by the letter of the standard that makes two epochs overlap; MPICH accepts it"
                                 : "an operation between two fences is in their epoch, and epochs must not overlap");
    mv_finding_help(finding, finding->warning
                                 ? "give the first fence MPI_MODE_NOSUCCEED, or the second MPI_MODE_NOPRECEDE"
                                 : "use only one of the two; if the fences are meant as barriers, call MPI_Barrier");
    mv_finding_report(finding);
}

const mv_observer mv_epoch_rule = {.locking = audit_lock, .posting = audit_post, .fencing = report_intruder};
