/* Post and complete are empty messages on the window's communicator, which start and wait receive. A fence is a
 * barrier; it counts as opening an epoch only once an operation follows it. */
#include "rma/epochs.h"

#include "mpi_model/driver.h"
#include "mpi_model/observer.h"
#include "requests/transfer.h"
#include "rma/atomics.h"
#include "rma/locks.h"
#include "rma/operations.h"
#include "rma/protocol.h"

enum { POSTED, COMPLETED }; /* tags */

#define EACH_TARGET(target, window)                                           \
    for (mv_target * (target) = target_at((window)->targets.first); (target); \
         (target) = target_at((target)->in_window.next))

static mv_target *target_at(mv_link *link) {
    return link ? MV_CONTAINER(link, mv_target, in_window) : NULL;
}

static mv_part_of_window *own_part(const mv_window *window) {
    return mv_window_part(window, window->comm->rank);
}

static bool is_passive(const mv_window *window) {
    return window->is_locked_all || window->locks > 0;
}

/* The call that would close the access epoch that is open, or NULL. */
static const char *closer_of(const mv_window *window) {
    return window->is_locked_all ? "MPI_Win_unlock_all"
           : window->locks > 0   ? "MPI_Win_unlock"
           : window->is_started  ? "MPI_Win_complete"
           : window->is_in_fence ? "MPI_Win_fence"
                                 : NULL;
}

static int fail_open(mv_call *call, const char *closer) {
    return mv_fail(call, MPI_ERR_RMA_SYNC, "an epoch is still open; %s must close it first", closer);
}

const char *mv_epoch_closer(const mv_window *window) {
    return own_part(window)->is_exposed ? "MPI_Win_wait" : closer_of(window);
}

int mv_epoch_require_closed(mv_call *call, const mv_window *window) {
    const char *closer = mv_epoch_closer(window);
    return closer ? fail_open(call, closer) : MPI_SUCCESS;
}

static void complete_accesses(mv_accesses *accesses) {
    for (; accesses->count > 0; accesses->count--)
        mv_access_complete(accesses->items[accesses->count - 1]);
}

static void flush(mv_call *call, mv_window *window, mv_target *target, bool only_locally) {
    mv_latch_take(&target->is_busy);
    mv_rma_reach(call, window, target, only_locally);
    mv_effects_complete(target, only_locally);
    mv_rma_complete_locally(call, target);
    if (!only_locally)
        complete_accesses(&target->writes);
    mv_latch_give(&target->is_busy);
}

static void give_lock(mv_call *call, mv_window *window, mv_target *target) {
    flush(call, window, target, false);
    if (target->rank == window->comm->rank)
        mv_atomics_note_writes(window, target->rank);
    mv_lock_close(window, target);
    window->synchronised = mv_access_ticks;
}

static int now(void) {
    return mv_the_driver.ordering ? mv_the_driver.ordering->moment() : 0;
}

static void pass_gates(mv_call *call, mv_window *window) {
    mv_gate_pass(call, &window->creation);
    mv_gate_pass(call, &window->fence);
}

/* Before an epoch of another kind. */
static void await_fence(mv_call *call, mv_window *window) {
    window->has_awaited_fence = !mv_gate_is_passed(&window->fence);
    if (window->has_awaited_fence)
        pass_gates(call, window);
}

/* Its part must be there to be locked or used. `rank` may be MV_EVERY_TARGET. */
static void await_part(mv_call *call, mv_window *window, int rank) {
    for (int each = 0; !mv_gate_is_open(&window->creation) && each < mv_window_size(window); each++)
        if ((rank == each || rank == MV_EVERY_TARGET) && !mv_window_part(window, each)->joined)
            mv_gate_pass(call, &window->creation);
}

static int fail_active(mv_call *call, const char *opener) {
    return mv_fail(
        call, MPI_ERR_RMA_SYNC,
        "an operation with a request needs a passive epoch, and %s opens an active one; call MPI_Win_lock or "
        "MPI_Win_lock_all in its place, or use the form without a request",
        opener);
}

int mv_epoch_admit(mv_call *call, mv_window *window, int rank, bool has_request) {
    mv_target *target = mv_window_target(window, rank);
    bool is_nobody = rank == MPI_PROC_NULL;
    if (window->is_locked_all && !target->lock_type && !is_nobody)
        mv_lock_open(window, target, MPI_LOCK_SHARED, window->checks_locks);
    await_part(call, window, rank);
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC && !mv_gate_is_open(mv_rma_gate(window, target)))
        mv_gate_pass(call, mv_rma_gate(window, target)); /* the target may attach the memory until then */
    if (is_nobody ? is_passive(window) || window->is_started
                  : target->lock_type || (target->is_started && !has_request)) {
        if (window->is_fenced && !window->intruder)
            window->intruder = mv_copy(&call->origin, sizeof call->origin);
        return MPI_SUCCESS;
    }
    if (has_request && !is_passive(window) && (window->is_started || (window->is_fenced && !window->intruder)))
        return fail_active(call, window->is_started ? "MPI_Win_start" : "MPI_Win_fence");
    if (is_passive(window) || window->is_started)
        return mv_fail(call, MPI_ERR_RMA_SYNC, "the epoch that is open does not include rank %d", rank);
    window->fence_only_opens &= !window->intruder; /* this error says enough */
    if (!window->is_fenced || window->intruder)
        return mv_fail(call, MPI_ERR_RMA_SYNC, "no epoch is open; call %s first",
                       has_request ? "MPI_Win_lock or MPI_Win_lock_all"
                                   : "MPI_Win_fence, MPI_Win_start or MPI_Win_lock");
    if (!window->is_in_fence)
        window->accessing = call->origin;
    window->is_in_fence |= !is_nobody;
    return MPI_SUCCESS;
}

int mv_epoch_fence(mv_call *call, mv_window *window, int assertions) {
    if (window->is_in_fence && assertions & MPI_MODE_NOPRECEDE)
        return mv_fail(call, MPI_ERR_RMA_SYNC, "assert has MPI_MODE_NOPRECEDE, but there are operations to complete");
    if (!window->is_in_fence && mv_epoch_require_closed(call, window) != MPI_SUCCESS)
        return call->error;
    bool only_opens = !window->is_fenced || assertions & MPI_MODE_NOPRECEDE;
    if (!only_opens)
        pass_gates(call, window);
    EACH_TARGET (target, window)
        flush(call, window, target, false);
    MV_NOTIFY(fencing, call, window, assertions);
    window->fence_only_opens = only_opens;
    mv_free(window->intruder);
    window->intruder = NULL;
    window->is_in_fence = false;
    window->is_fenced = !(assertions & MPI_MODE_NOSUCCEED);
    window->fences++;
    own_part(window)->fences[window->fences % 2] =
        (mv_opening){window->fences, assertions, now(), mv_access_ticks, call->origin};
    window->synchronised = mv_access_ticks;
    mv_plan *plan = mv_window_barrier(call, window, MV_FN_WIN_FENCE);
    mv_terms_require_flag(mv_plan_terms(plan), "the assertion MPI_MODE_NOPRECEDE", assertions & MPI_MODE_NOPRECEDE);
    mv_terms_require_flag(mv_plan_terms(plan), "the assertion MPI_MODE_NOSUCCEED", assertions & MPI_MODE_NOSUCCEED);
    return mv_gate_launch(call, only_opens ? mv_window_gate(window, &window->fence) : NULL, plan);
}

static mv_transfer signal_with(const mv_window *window, int peer, int tag) {
    return (mv_transfer){window->comm, {NULL, 0, mv_datatype_builtin(MPI_BYTE)}, peer, tag};
}

/* Nobody waits for the send, so it is never to blame for a deadlock. */
static void signal_to(mv_call *call, const mv_window *window, int peer, int tag) {
    mv_transfer transfer = signal_with(window, peer, tag);
    mv_request *send = mv_send_request(call, &transfer, MV_STANDARD);
    mv_request_start(call, send);
    mv_request_free(call, send);
}

static mv_request *expect_signal(mv_call *call, const mv_window *window, int peer, int tag) {
    mv_transfer transfer = signal_with(window, peer, tag);
    mv_request *receive = mv_receive_request(call, &transfer);
    receive->purpose = tag == POSTED ? "for a target that does not call MPI_Win_post"
                                     : "for an origin that does not call MPI_Win_complete";
    mv_request_start(call, receive);
    return receive;
}

int mv_epoch_post(mv_call *call, mv_window *window, const int *ranks, int count, int assertions) {
    if (own_part(window)->is_exposed || window->is_in_fence)
        return fail_open(call, own_part(window)->is_exposed ? "MPI_Win_wait" : "MPI_Win_fence");
    await_fence(call, window);
    MV_NOTIFY(posting, window, assertions);
    own_part(window)->is_exposed = true;
    own_part(window)->post =
        (mv_opening){own_part(window)->post.count + 1, assertions, now(), mv_access_ticks, call->origin};
    window->synchronised = mv_access_ticks;
    for (int i = 0; i < count; i++) {
        MV_PUSH(window->completions, expect_signal(call, window, ranks[i], COMPLETED));
        signal_to(call, window, ranks[i], POSTED);
    }
    return MPI_SUCCESS;
}

int mv_epoch_start(mv_call *call, mv_window *window, const int *ranks, int count, int assertions) {
    if (closer_of(window))
        return fail_open(call, closer_of(window));
    window->is_started = true;
    window->synchronised = mv_access_ticks;
    window->accessing = call->origin;
    await_fence(call, window);
    for (int i = 0, moment = now(); i < count; i++) {
        mv_target *target = mv_window_target(window, ranks[i]);
        target->is_started = true;
        if (mv_gate_await(call, mv_window_gate(window, &target->gate), expect_signal(call, window, ranks[i], POSTED)) ==
                MPI_SUCCESS &&
            mv_gate_is_open(&target->gate))
            MV_NOTIFY(found_post, window, target->rank, assertions, moment);
    }
    return call->error;
}

int mv_epoch_complete(mv_call *call, mv_window *window) {
    if (!window->is_started)
        return mv_fail(call, MPI_ERR_RMA_SYNC, "MPI_Win_start has not opened an epoch");
    window->is_started = false;
    EACH_TARGET (target, window) {
        if (!target->is_started)
            continue;
        if (mv_gate_is_open(&target->gate) && !mv_rma_fetches_from(target))
            target->gate.news = 0; /* a library may buffer puts until the target has posted */
        mv_gate_pass(call, &target->gate);
        mv_rma_reach(call, window, target, false);
        mv_effects_complete(target, false);
        flush(call, window, target, true);
        for (; target->writes.count > 0; target->writes.count--)
            MV_PUSH(mv_window_part(window, target->rank)->until_wait, target->writes.items[target->writes.count - 1]);
        target->is_started = false;
        signal_to(call, window, target->rank, COMPLETED);
    }
    window->synchronised = mv_access_ticks;
    return MPI_SUCCESS;
}

int mv_epoch_wait(mv_call *call, mv_window *window, int *flag) {
    if (!own_part(window)->is_exposed)
        return mv_fail(call, MPI_ERR_RMA_SYNC, "MPI_Win_post has not opened an epoch");
    mv_wait wait = {.rule = MV_ALL,
                    .may_miss = flag != NULL,
                    .outputs = {{flag, sizeof *flag}},
                    .operations = MV_NEW_ARRAY(mv_operation *, window->completions.count)};
    for (; wait.count < window->completions.count; wait.count++)
        wait.operations[wait.count] = window->completions.items[wait.count]->operation;
    own_part(window)->is_exposed = wait.count > 0 && !mv_await(&wait);
    mv_free(wait.operations);
    if (flag)
        *flag = !own_part(window)->is_exposed;
    if (own_part(window)->is_exposed)
        return MPI_SUCCESS;
    for (; window->completions.count > 0; window->completions.count--)
        mv_request_finish(call, window->completions.items[window->completions.count - 1], NULL, MPI_STATUS_IGNORE);
    complete_accesses(&own_part(window)->until_wait);
    own_part(window)->waited.moment = now();
    own_part(window)->waited.tick = window->synchronised = mv_access_ticks;
    return call->error;
}

static void lock_all(mv_window *window, bool checks) {
    window->is_locked_all = true;
    window->checks_locks = checks;
    for (int rank = 0; !mv_the_driver.rma->locks_lazily && rank < mv_window_size(window); rank++)
        mv_lock_open(window, mv_window_target(window, rank), MPI_LOCK_SHARED, checks);
    if (mv_the_driver.rma->locks_lazily)
        mv_lock_open(window, mv_window_target(window, window->comm->rank), MPI_LOCK_SHARED, checks);
    EACH_TARGET (target, window)
        mv_lock_note_return(target);
}

int mv_epoch_lock(mv_call *call, mv_window *window, int rank, int lock_type, int assertions) {
    bool checks = !(assertions & MPI_MODE_NOCHECK);
    if (closer_of(window) && (rank == MV_EVERY_TARGET || window->locks == 0))
        return fail_open(call, closer_of(window));
    if (rank != MV_EVERY_TARGET && mv_window_target(window, rank)->lock_type)
        return mv_fail(call, MPI_ERR_RMA_SYNC, "rank %d is locked already", rank);
    await_fence(call, window);
    await_part(call, window, rank);
    if (window->locks == 0)
        window->accessing = call->origin;
    if (mv_the_driver.rma->orders_accesses)
        window->locking = mv_copy(&call->origin, sizeof call->origin);
    if (rank == MV_EVERY_TARGET) {
        lock_all(window, checks);
        return MPI_SUCCESS;
    }
    mv_lock_open(window, mv_window_target(window, rank), lock_type, checks);
    mv_lock_note_return(mv_window_target(window, rank));
    window->locks++;
    return MPI_SUCCESS;
}

int mv_epoch_unlock(mv_call *call, mv_window *window, int rank) {
    if (rank == MV_EVERY_TARGET) {
        if (!window->is_locked_all)
            return mv_fail(call, MPI_ERR_RMA_SYNC, "MPI_Win_lock_all has not opened an epoch");
        window->is_locked_all = false;
        EACH_TARGET (target, window)
            give_lock(call, window, target);
        return MPI_SUCCESS;
    }
    if (window->is_locked_all || !mv_window_target(window, rank)->lock_type)
        return mv_fail(call, MPI_ERR_RMA_SYNC, "MPI_Win_lock has not locked rank %d", rank);
    give_lock(call, window, mv_window_target(window, rank));
    window->locks--;
    return MPI_SUCCESS;
}

static bool is_flushing_in_vain(const mv_call *call, mv_window *window) {
    if (window->changes_at_flush != call->rank->changes)
        window->idle_flushes = 0;
    window->changes_at_flush = call->rank->changes;
    window->idle_flushes += window->idle_flushes < mv_the_driver.rma->flushes_to_wait;
    return window->idle_flushes == mv_the_driver.rma->flushes_to_wait;
}

int mv_epoch_flush(mv_call *call, mv_window *window, int rank, bool only_locally) {
    if (!is_passive(window))
        return mv_fail(call, MPI_ERR_RMA_SYNC, "a flush needs a lock; call MPI_Win_lock or MPI_Win_lock_all first");
    if (rank >= 0 && !window->is_locked_all && !mv_window_target(window, rank)->lock_type)
        return mv_fail(call, MPI_ERR_RMA_SYNC, "MPI_Win_lock has not locked rank %d", rank);
    if (is_flushing_in_vain(call, window))
        mv_the_driver.rma->watch_memory();
    if (rank != MV_EVERY_TARGET)
        flush(call, window, mv_window_target(window, rank), only_locally);
    else
        EACH_TARGET (target, window)
            flush(call, window, target, only_locally);
    return MPI_SUCCESS;
}

/* Memory is always up to date, but a rank that calls this in a loop is waiting for it to change. */
int mv_epoch_sync(mv_call *call, const mv_window *window) {
    if (!is_passive(window))
        return mv_fail(call, MPI_ERR_RMA_SYNC,
                       "MPI_Win_sync needs a lock; call MPI_Win_lock or MPI_Win_lock_all first");
    mv_atomics_note_writes(window, window->comm->rank);
    mv_the_driver.rma->watch_memory();
    return MPI_SUCCESS;
}
