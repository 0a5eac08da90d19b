/* What a program asserts of its epochs, and promises in the hints of a window, is true. */
#include "audit/order.h"
#include "audit/races.h"
#include "mpi_model/finding.h"
#include "mpi_model/observer.h"
#include "rma/locks.h"

/* The running rank's call goes against what the other call has said. */
static void report(mv_finding *finding, const mv_rank *other, const mv_origin *origin, const char *note) {
    mv_finding_at(finding, mv_self->id, "calls", &mv_self->call->origin);
    mv_finding_at(finding, other->id, "has called", origin);
    mv_finding_note(finding, "%s", note);
    mv_finding_report(finding);
}

static void compare_with_founder(const mv_window *window, const char *key, const char *argument, const bool promises[2],
                                 const MPI_Aint values[2]) {
    const mv_part_of_window *first = mv_window_part(window, window->common->founder);
    const mv_rank *founder = mv_window_rank(window, window->common->founder);
    bool is_new = mv_window_part(window, window->comm->rank)->hints.calls == 1;
    if ((promises[0] || (is_new && promises[1])) && values[0] != values[1])
        report(mv_finding_new(MV_MPI_ERROR, "%s is %ld on rank %d and %ld on rank %d, despite the hint %s", argument,
                              values[0], mv_self->id, values[1], founder->id, key),
               founder, &first->hints.given, "with this hint a library may take each rank's own value for that of all");
    else if (is_new && first->hints.calls == 1 && promises[0] != promises[1])
        report(mv_finding_new(MV_MPI_ERROR, "rank %d gives a window the hint %s, and rank %d does not",
                              promises[0] ? mv_self->id : founder->id, key, promises[0] ? founder->id : mv_self->id),
               founder, &first->hints.given, "all ranks must give it, or none; a library may skip an exchange for it");
}

static void audit_hints(const mv_window *window) {
    const mv_part_of_window *own = mv_window_part(window, window->comm->rank),
                            *first = mv_window_part(window, window->common->founder);
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return;
    compare_with_founder(window, "same_size", "size", (bool[]){own->hints.same_size, first->hints.same_size},
                         (MPI_Aint[]){own->memory.size, first->memory.size});
    compare_with_founder(window, "same_disp_unit", "disp_unit", (bool[]){own->hints.same_unit, first->hints.same_unit},
                         (MPI_Aint[]){own->unit, first->unit});
}

/* A member that has changed its hints may be ahead of the other. */
static void audit_no_locks(const mv_window *window, int target) {
    const mv_window_hints *own = &mv_window_part(window, window->comm->rank)->hints,
                          *theirs = &mv_window_part(window, target)->hints;
    if (own->no_locks || (theirs->no_locks && theirs->calls == own->calls))
        report(mv_finding_new(MV_RMA_EPOCH, "rank %d locks a window that has the hint no_locks", mv_self->id),
               own->no_locks ? mv_self : mv_window_rank(window, target), own->no_locks ? &own->given : &theirs->given,
               "with this hint a library need not be able to serve a lock");
}

static void audit_lock(const mv_window *window, const mv_target *target) {
    const mv_lock_claim *own = target->claim;
    audit_no_locks(window, target->rank);
    const mv_lock_claim *rival = mv_lock_rival(mv_window_part(window, target->rank), own->excludes,
                                               own->checks ? MV_UNCHECKED_CLAIM : MV_ANY_CLAIM);
    if (rival &&
        !(rival->is_over && mv_order_follows_point((mv_point){rival->rank->id, rival->ended, rival->end_tick})))
        report(mv_finding_new(MV_RMA_EPOCH,
                              "rank %d locks rank %d's window with MPI_MODE_NOCHECK, and rank %d may ask for a "
                              "conflicting lock meanwhile",
                              (own->checks ? rival : own)->rank->id, mv_window_rank(window, target->rank)->id,
                              (own->checks ? own : rival)->rank->id),
               rival->rank, rival->origin,
               "with MPI_MODE_NOCHECK no lock is taken, so something else must put one unlock before the other lock");
}

static void audit_start(const mv_window *window, int member, int assertions, int moment) {
    const mv_opening *post = &mv_window_part(window, member)->post;
    const mv_rank *target = mv_window_rank(window, member);
    bool on_start = assertions & MPI_MODE_NOCHECK, on_post = post->assertions & MPI_MODE_NOCHECK;
    if (on_start != on_post)
        report(mv_finding_new(MV_RMA_EPOCH, "rank %d's %s has MPI_MODE_NOCHECK, and rank %d's %s has not",
                              on_post ? target->id : mv_self->id, on_post ? "MPI_Win_post" : "MPI_Win_start",
                              on_post ? mv_self->id : target->id, on_post ? "MPI_Win_start" : "MPI_Win_post"),
               target, &post->origin,
               "both must have it or neither, since it does away with the word that the target sends to the origin");
    else if (on_start && !mv_the_driver.ordering->precedes(post->moment, moment) &&
             !mv_order_follows_point((mv_point){target->id, post->moment, post->tick}))
        report(mv_finding_new(MV_RMA_EPOCH,
                              "rank %d may call MPI_Win_start with MPI_MODE_NOCHECK before rank %d has posted",
                              mv_self->id, target->id),
               target, &post->origin,
               "MPI_MODE_NOCHECK asserts that the post is over; a barrier or a message between the two sees to that");
}

static void audit_write(const mv_window *window, const mv_target *target) {
    const mv_rank *owner = mv_window_rank(window, target->rank);
    const mv_opening *opening = target->lock_type    ? NULL
                                : target->is_started ? &mv_window_part(window, target->rank)->post
                                                     : mv_window_fence(window, target->rank);
    if (opening && opening->assertions & MPI_MODE_NOPUT)
        report(mv_finding_new(MV_RMA_EPOCH, "rank %d writes to rank %d's window, which has asserted MPI_MODE_NOPUT",
                              mv_self->id, owner->id),
               owner, &opening->origin,
               "MPI_MODE_NOPUT is about the caller's own window: no put or accumulate may reach that in this epoch");
}

static bool find_store(const mv_window *window, mv_location *place) {
    const mv_part_of_window *part = mv_window_part(window, window->comm->rank);
    for (int i = 0; i < part->attached.count; i++)
        if (mv_find_own_store(part->attached.items[i].base, (size_t)part->attached.items[i].size, false,
                              window->synchronised, place))
            return true;
    return mv_find_own_store(part->memory.base, (size_t)part->memory.size, window->flavor == MPI_WIN_FLAVOR_SHARED,
                             window->synchronised, place);
}

static void audit_stores(const mv_window *window, int assertions) {
    mv_location store;
    if (!(assertions & MPI_MODE_NOSTORE) || !find_store(window, &store))
        return;
    mv_finding *finding =
        mv_finding_new(MV_RMA_EPOCH, "rank %d asserts MPI_MODE_NOSTORE, but has changed its window", mv_self->id);
    mv_finding_at(finding, mv_self->id, "calls", &mv_self->call->origin);
    MV_PUSH(finding->locations, store);
    mv_finding_note(finding,
                    "MPI_MODE_NOSTORE says that no store, get or receive has done so since the window was last "
                    "synchronised; a library may then keep the change from the other ranks");
    mv_finding_report(finding);
}

static void audit_fence(const mv_call *call, const mv_window *window, int assertions) {
    (void)call;
    audit_stores(window, assertions);
}

const mv_observer mv_window_promise_rule = {.posting = audit_stores,
                                            .fencing = audit_fence,
                                            .hinted = audit_hints,
                                            .locking = audit_lock,
                                            .found_post = audit_start,
                                            .writing = audit_write};
