#include "rma/locks.h"

#include "mpi_model/observer.h"
#include "rma/protocol.h"

static bool is_behind(const mv_lock_claim *claim, mv_claim_kind kind) {
    if (kind == MV_STRETCHED_CLAIM)
        return claim->is_needed && mv_the_driver.ordering->is_past(claim->needed);
    return claim->is_over && mv_the_driver.ordering->is_past(claim->ended);
}

const mv_lock_claim *mv_lock_rival(const mv_part_of_window *part, bool excludes, mv_claim_kind kind) {
    for (int exclusive = !excludes; exclusive < 2; exclusive++) {
        for (int i = 0; i < part->claimants[exclusive].count; i++) {
            const mv_lock_claim *other = part->claimants[exclusive].items[i]->claims[exclusive][kind];
            if (other && other->rank != mv_self && !is_behind(other, kind))
                return other;
        }
    }
    return NULL;
}

static void stretch(mv_target *target) {
    mv_lock_claim *own = target->claim;
    if (!own->may_defer || own->is_needed)
        return;
    own->is_stretched = true;
    target->claims[own->excludes][MV_STRETCHED_CLAIM] = own;
    if (own->is_contended)
        mv_the_driver.ordering->lock_matters();
}

/* An epoch that is still open may yet be stretched. */
static void contend(const mv_part_of_window *part, mv_lock_claim *own) {
    for (int exclusive = !own->excludes; exclusive < 2; exclusive++) {
        for (int i = 0; i < part->claimants[exclusive].count; i++) {
            mv_lock_claim *other = part->claimants[exclusive].items[i]->claims[exclusive][MV_ANY_CLAIM];
            other->is_contended |= !other->is_over;
        }
    }
    own->is_contended = own->may_defer && mv_lock_rival(part, own->excludes, MV_ANY_CLAIM);
    if (mv_lock_rival(part, own->excludes, MV_STRETCHED_CLAIM))
        mv_the_driver.ordering->lock_matters();
}

static void make_claim(mv_window *window, mv_target *target, bool excludes, bool checks) {
    mv_part_of_window *part = mv_window_part(window, target->rank);
    mv_lock_claim *own = target->claim = MV_NEW(mv_lock_claim);
    *own = (mv_lock_claim){mv_self, window->locking, excludes, checks,
                           .may_defer =
                               checks && target->rank != window->comm->rank && window->flavor != MPI_WIN_FLAVOR_SHARED};
    own->is_deferred = own->may_defer && mv_the_driver.ordering->defers_lock();
    own->is_skipped = checks && mv_the_driver.ordering->skips_lock(window, target);
    if (checks)
        contend(part, own);
    if (!target->claims[excludes][MV_ANY_CLAIM])
        MV_PUSH(part->claimants[excludes], target);
    target->claims[excludes][MV_ANY_CLAIM] = own;
    if (!checks)
        target->claims[excludes][MV_UNCHECKED_CLAIM] = own;
}

static void take(const mv_window *window, mv_target *target) {
    if (target->claim && target->claim->is_skipped)
        return;
    mv_the_driver.rma->lock(&mv_window_part(window, target->rank)->lock, window, target->rank,
                            target->lock_type == MPI_LOCK_EXCLUSIVE);
    target->holds_lock = true;
}

void mv_lock_open(mv_window *window, mv_target *target, int lock_type, bool checks) {
    target->lock_type = lock_type;
    if (target->rank == MPI_PROC_NULL)
        return;
    if (mv_the_driver.rma->orders_accesses)
        make_claim(window, target, lock_type == MPI_LOCK_EXCLUSIVE, checks);
    MV_NOTIFY(locking, window, target);
    if (checks && !mv_lock_is_deferred(target))
        take(window, target);
}

void mv_lock_note_return(const mv_target *target) {
    if (target->claim)
        target->claim->quiet = mv_the_driver.ordering->moment();
}

static void look_for_stretch(mv_target *target) {
    if (target->claim->quiet != mv_the_driver.ordering->moment())
        stretch(target);
}

void mv_lock_note_operation(mv_target *target) {
    if (!target->claim)
        return;
    look_for_stretch(target);
    target->claim->has_operation = true;
}

void mv_lock_need(const mv_window *window, mv_target *target) {
    mv_lock_claim *own = target->claim;
    if (!own || !own->has_operation || own->is_needed)
        return;
    look_for_stretch(target);
    if (own->is_deferred)
        take(window, target);
    if (mv_window_news_of(window, target))
        mv_the_driver.ordering->follow(mv_window_news_of(window, target));
    target->has_answered = true;
    own->is_deferred = false;
    own->is_needed = true;
    own->needed = mv_the_driver.ordering->moment();
}

void mv_lock_close(const mv_window *window, mv_target *target) {
    mv_lock_claim *own = target->claim;
    if (own) {
        stretch(target);
        own->ended = mv_the_driver.ordering->moment();
        own->end_tick = mv_access_ticks;
        own->needed = own->is_needed ? own->needed : own->ended;
        own->is_needed = own->is_over = true;
    }
    if (target->holds_lock)
        mv_the_driver.rma->unlock(mv_window_part(window, target->rank)->lock, window, target->rank,
                                  target->lock_type == MPI_LOCK_EXCLUSIVE);
    target->lock_type = 0;
    target->holds_lock = false;
    target->claim = NULL;
}
